# The cross compiler of tests/system/test_arm.py. Keep its major version equal to that of cpu.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - gxx_impl_linux-aarch64=14

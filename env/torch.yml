# The torch.compile loop of bench/peers.py, on the same LibTorch, MKL and compiler as cpu.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.10.0=cpu_mkl*
  - gxx=14.4
  - numpy

# Builds and tests attend for CPUs. Keep the shared pins equal to those of cuda.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - libtorch=2.10.0=cpu_mkl*
  # Build
  - gxx=14.4
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  # Libraries
  - openmpi=5.0.10
  - hdf5=2.2.0=nompi*
  - highfive=3.3.0
  - yaml-cpp=0.8.0
  - libsentencepiece=0.2.1
  - cli11=2.7.2
  - spdlog=1.17.0
  - fmt=12.1.0
  - nlohmann_json=3.12.0
  - xxhash=0.8.3
  - libhwy=1.4.0
  - libarchive=3.8.9
  - zlib=1.3
  - libcurl=8.23
  - openssl=3.6
  - libhwloc=2
  - icu=78
  - libxml2-devel=2.15
  - libboost-headers=1.91
  # Tests, and their outside judges
  - libutf8proc=2.11
  - gtest=1.17.0
  - gmock=1.17.0
  - python=3.12
  - pytest=9.1
  - pytest-xdist=3
  - h5py=3.16
  - sacrebleu=2.6.0
  - pyyaml=6.0
  - sentencepiece=0.2.1
  - sacremoses=0.0.53
  - tensorboard=2.20

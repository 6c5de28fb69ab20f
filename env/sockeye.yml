# A peer of bench/peers.py, on the same LibTorch and MKL as cpu.yml. pip is told to follow no
# dependencies: Sockeye asks for PyTorch 1.13, and trains on 2.10 as it is.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.10.0=cpu_mkl*
  - numpy=1.26
  - packaging
  - pyyaml
  - sacrebleu
  - pip
  - pip:
      - sockeye==3.1.34

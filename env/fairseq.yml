# A peer of bench/peers.py, on the same LibTorch and MKL as cpu.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - fairseq=0.12.3
  - pytorch=2.10.0=cpu_mkl*
  - h5py

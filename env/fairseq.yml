# The peer of bench/fairseq_speed.py, on the same LibTorch and MKL as cpu.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - fairseq=0.12.3
  - pytorch=2.10.0=cpu_mkl*
  - sentencepiece=0.2.1

# The libraries that bench/gemm_libraries.cpp times attend's GEMM against.
channels: [conda-forge, nodefaults]
dependencies:
  - onednn=3.13
  - blis=2.0
  - libopenblas=0.3.34

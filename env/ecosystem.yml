# The outside judges of export and import, and the peer of bench/ecosystem.py.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.10.0=cpu_mkl*
  - transformers=5.17
  - sentencepiece=0.2.1
  - sacremoses=0.0.53
  - pip
  - pip:
      - ctranslate2==4.9.4

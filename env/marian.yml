# A peer of bench/peers.py and a judge of bench/foreign_models.py and of tests. The wheel is from Marian's makers, and has its own MKL.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - pymarian==1.12.42

# The generator of typos in bench/robustness.py, which OpusTrainer uses too.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  - pip:
      - typo==0.1.7

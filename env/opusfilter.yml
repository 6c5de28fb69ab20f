# The peer of bench/cleaning.py.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - opusfilter==3.3.1
      - py3langid==0.3.0 # later ones lack the call that OpusFilter makes

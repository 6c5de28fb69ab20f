# Draws the picture of bench/time_to_score.py.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - matplotlib-base=3.10

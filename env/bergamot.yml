# The judge of `export --format bergamot`: the engine that Firefox embeds. Its makers' newest wheel is for Python 3.10.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.10
  - pip
  - pip:
      - bergamot==0.4.5

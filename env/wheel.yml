# The PyTorch wheel that the GPU pack is built against, and that the GPU host must have.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  - uv # with which micromamba installs the 5 GB in half the time
  - pip:
      - torch==2.11.0

# A peer of bench/peers.py, on the same LibTorch and MKL as cpu.yml. pip is told to follow no
# dependencies, so this lists what training imports and leaves out the rest.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.10.0=cpu_mkl*
  - huggingface_hub
  - numpy
  - pillow
  - pydantic
  - pyyaml
  - rich
  - sacrebleu
  - safetensors
  - tokenizers
  - pip
  - pip:
      - eole==0.6.4
      - configargparse
      - pyonmttok

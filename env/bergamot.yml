# Judges of `export --format bergamot`. bergamot is the engine that Firefox embeds, built by its makers, whose newest wheel
# is for Python 3.10. pymarian is Marian itself, which reads the same files.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.10
  - pip
  - pip:
      - bergamot==0.4.5

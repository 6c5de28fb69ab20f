# The formatter, linters and type checker of `./run lint`.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - llvm-openmp=22.1
  - shellcheck=0.11
  - python=3.12
  - ruff
  - mypy

# Table 3 of the paper, row (E).
extends: base
model:
  positions: learned

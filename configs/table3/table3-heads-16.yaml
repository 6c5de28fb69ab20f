# Table 3 of the paper, row (A).
extends: base
model:
  heads: 16

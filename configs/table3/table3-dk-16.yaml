# Table 3 of the paper, row (B).
extends: base
model:
  d_k: 16

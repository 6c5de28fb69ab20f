# Table 3 of the paper, row (C).
extends: base
model:
  d_model: 1024

# Table 3 of the paper, row (D).
extends: base
model:
  dropout: 0.2

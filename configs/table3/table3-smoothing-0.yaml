# Table 3 of the paper, row (D).
extends: base
train:
  label_smoothing: 0

# Table 3 of the paper, row (C).
extends: base
model:
  encoder_layers: 2
  decoder_layers: 2

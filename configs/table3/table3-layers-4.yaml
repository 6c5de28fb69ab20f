# Table 3 of the paper, row (C).
extends: base
model:
  encoder_layers: 4
  decoder_layers: 4

# The shape of Mozilla's "tiny" students. The rules of auto choose the rates.
extends: student
model:
  encoder_layers: 6
  decoder_layers: 2
  d_model: 256
  d_ff: 1536
  heads: 8

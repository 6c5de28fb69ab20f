# The shape of Mozilla's "base-memory" students. The rules of auto choose the rates.
extends: student-tiny
model:
  decoder_layers: 4
  d_model: 384

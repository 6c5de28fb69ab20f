# A model for corpora the size of Multi30k, which trains in minutes on a CPU.
extends: base
model:
  encoder_layers: 4
  decoder_layers: 4
  d_model: 128
  d_ff: 256
  heads: 4
train:
  epochs: 12
  batch_tokens: 1800
  warmup_steps: 800
  peak_lr: 0.003
  valid_every: 500
comm:
  bucket_megabytes: 2
checkpoint:
  every_epochs: 1

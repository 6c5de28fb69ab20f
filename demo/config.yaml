# A model small enough to learn the demo's grammar in under a minute.
extends: tiny
model:
  encoder_layers: 2
  decoder_layers: 2
  d_model: 64
  d_ff: 256
train:
  steps: 1200
  batch_tokens: 1000
  warmup_steps: 200
  peak_lr: 0.005
  log_every: 200
  valid_every: 400
checkpoint:
  every_steps: 50
  first_step: 1100

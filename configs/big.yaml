# The paper's big model, for WMT14 English-German.
extends: base
model:
  d_model: 1024
  d_ff: 4096
  heads: 16
  dropout: 0.3
train:
  steps: 300_000
checkpoint:
  # The paper averages the last 20, ten minutes apart: 600 steps at its speed.
  every_steps: 600
  keep: 20

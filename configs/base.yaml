# The base model of "Attention Is All You Need" (Vaswani et al. 2017), for WMT14.
model:
  encoder_layers: 6
  decoder_layers: 6
  d_model: 512
  d_ff: 2048
  heads: 8
  dropout: 0.1
train:
  steps: 100_000
  batch_tokens: 25_000
  warmup_steps: 4000
  label_smoothing: 0.1
checkpoint:
  # The paper averages the last 5, ten minutes apart: 1,500 steps at its speed.
  every_steps: 1500
  keep: 5

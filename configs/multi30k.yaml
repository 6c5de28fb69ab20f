# The recipe of Wu et al. 2021 for the tiny shape. Average the last 10, and search with a beam of 5.
extends: tiny
model:
  dropout: 0.3
train:
  steps: 8000
  batch_tokens: 8192
  warmup_steps: 2000
  peak_lr: 0.005
checkpoint:
  keep: 10

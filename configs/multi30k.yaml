# The tiny shape trained long, after Wu et al. 2021, for a vocabulary of 6,000. Its steps are less
# than half the size of theirs, and its dropout lower, to suit two hours on a CPU.
extends: tiny
model:
  dropout: 0.25
train:
  epochs: 90
  batch_tokens: 3600
  warmup_steps: 1500
  peak_lr: 0.004
  moving_average: 0.999
checkpoint:
  keep: 10

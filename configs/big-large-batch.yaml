# The big model for many nodes, with the step size and peak rate of Ott et al. 2018.
extends: big
train:
  batch_tokens: 400_000
  peak_lr: 0.001
  steps: 18_750 # as many tokens as big's 300,000 steps
  valid_every: 250
checkpoint:
  every_steps: 250
  keep: 10

# Table 3 in small, for Multi30k on a CPU.
common:
  extends: tiny
  train.epochs: 3
  train.batch_tokens: 1200
  train.warmup_steps: 500
  train.peak_lr: 0.002
  train.valid_every: 100_000 # only at the end
  train.valid_beam: 4
variations:
  tiny:
  heads-1: {model.heads: 1}
  dk-8: {model.d_k: 8}
  dropout-0: {model.dropout: 0}
  learned-positions: {model.positions: learned, model.max_positions: 128}

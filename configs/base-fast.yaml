# base, trained as tiny-fast is. NOT TRIED AT WMT'S SIZE: the rate, the weight decay and the length
# are estimates from small corpora.
extends: base
model:
  norm: pre
train:
  steps: 50_000
  optimizer: muon
  peak_lr: 0.002
  embedding_lr_scale: 1.5
  warmup_steps: 1000
  schedule: linear
  decay_share: 0.6
  clip_norm: 1
  weight_decay: 0.05
  tune_length_penalty: true
comm:
  shard_optimizer: true

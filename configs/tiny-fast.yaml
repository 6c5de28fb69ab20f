# tiny's score in half its time, with no averaging. So short a run is better spent on more passes of
# a narrower model, and a strong weight decay keeps Muon from learning the text by heart.
extends: base
model:
  encoder_layers: 3
  decoder_layers: 3
  d_model: 96
  d_ff: 256
  heads: 4
  dropout: 0.05
  attention_dropout: 0.05
  norm: pre
  activation: gelu
train:
  epochs: 8
  batch_tokens: 3600
  optimizer: muon
  peak_lr: 0.01
  embedding_lr_scale: 1.5
  warmup_steps: 40
  schedule: linear
  decay_share: 0.6
  clip_norm: 1
  weight_decay: 0.35
  weight_decay_epochs: 2
  precision: fastest
  valid_every: 250
  tune_length_penalty: true
comm:
  bucket_megabytes: 2
  shard_optimizer: true
checkpoint:
  every_epochs: 1

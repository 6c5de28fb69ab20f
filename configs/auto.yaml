# The best model for the corpus, the hardware and train.minutes. This file has what all such runs
# share. The rules in train/auto/ replace the shape, the rates and the length, whose values here are
# those of a minute on two cores.
extends: base-fast
model:
  encoder_layers: 2
  decoder_layers: 2
  d_model: 128
  d_ff: 320
  heads: 4
  dropout: 0.05
  activation: gelu
  positions: none
  rotary: true
  qk_norm: self
train:
  steps: 1500
  batch_tokens: 2200
  peak_lr: 0.014
  embedding_lr_scale: 1
  warmup_steps: 40
  weight_decay: 0.2
  adam_beta2: 0.99
  precision: fastest
  cpu_workers: auto

# For 100,000 to a million pairs, on a CPU or one GPU. More text needs more parameters than
# tiny-fast has, and less to hold them back.
extends: tiny-fast
model:
  encoder_layers: 4
  decoder_layers: 2
  d_model: 192
  d_ff: 512
  heads: 6
  attention_dropout: 0
train:
  epochs: 10
  batch_tokens: 5000
  peak_lr: 0.006
  warmup_steps: 200
  weight_decay: 0.1
  valid_every: 1000

# big, trained as tiny-fast is. NOT TRIED AT WMT'S SIZE: the rate, the weight decay and the length
# are estimates from small corpora.
extends: base-fast
model:
  d_model: 1024
  d_ff: 4096
  heads: 16
  dropout: 0.3
train:
  steps: 150_000
  peak_lr: 0.001

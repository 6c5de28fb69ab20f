# The paper's big model for WMT14 English-French.
extends: big
model:
  dropout: 0.1

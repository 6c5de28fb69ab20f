# The paper's base model for WMT14 English-German.
extends: base

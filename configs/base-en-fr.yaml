# The paper's base model for WMT14 English-French. Only the data differs from English-German.
extends: base

# The paper's big model for WMT14 English-German.
extends: big

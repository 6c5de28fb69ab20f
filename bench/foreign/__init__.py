"""Real Marian and real fairseq, as the makers and judges of models."""

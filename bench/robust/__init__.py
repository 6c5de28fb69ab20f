"""The parts of robustness.py."""

"""The trainers that bench/peers.py compares, a file each, and the means to time them."""

"""Gives one word in ten a typo by the package typo. Runs in the environment of env/typos.yml."""

import random
import sys

from typo import StrErrer

KINDS = ["char_swap", "missing_char", "extra_char", "nearby_char", "similar_char", "random_space"]
KINDS += ["repeated_char", "unichar"]

draw = random.Random(1)


def mistyped(word: str) -> str:
    """Tries again where a kind does not apply, as unichar to a word without a double letter."""
    for _ in range(20):
        typed = str(getattr(StrErrer(word, seed=draw.random()), draw.choice(KINDS))())
        if typed != word:
            return typed
    return word


for line in sys.stdin:
    words = line.split()
    print(*(mistyped(w) if w.isascii() and draw.random() < 0.1 else w for w in words))

"""Synthetic data of about WMT14's sentence lengths, and the model shapes, for speed benchmarks."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

VOCABULARY_SIZE = 37_000


@dataclass
class Shape:
    layers: int
    d_model: int
    d_ff: int
    heads: int

    def flops_a_token(self) -> int:
        """Of the weights' GEMMs, forward and backward, for a token on each side."""
        layer_pair = 12 * self.d_model**2 + 4 * self.d_model * self.d_ff
        return 6 * (self.layers * layer_pair + VOCABULARY_SIZE * self.d_model)


SHAPES = {
    "tiny": Shape(4, 128, 256, 4),
    "base": Shape(6, 512, 2048, 8),
    "big": Shape(6, 1024, 4096, 16),
}


def pair_lengths(generator: random.Random) -> tuple[int, int]:
    """Tokens with </s>: about 30 a side, with a long tail."""
    mean = generator.lognormvariate(3.25, 0.55)
    source, target = (min(250, max(2, round(mean * generator.gauss(1, 0.12)))) for _ in range(2))
    return source, target


def write_corpus(folder: Path, pairs: int) -> None:
    """`source`, `target`, and a vocabulary in which each word is one token."""
    words = [f"w{index}" for index in range(VOCABULARY_SIZE - 2)]
    vocabulary = {
        "format": "attend-vocabulary",
        "format_version": 1,
        "pieces": ["</s>", "<unk>", *words],
        "special_ids": {"end": 0, "unknown": 1},
        "segmenters": {"source": None, "target": None},
    }
    (folder / "vocabulary.json").write_text(json.dumps(vocabulary))
    generator = random.Random(1)
    with open(folder / "source", "w") as source, open(folder / "target", "w") as target:
        for _ in range(pairs):
            for file, length in zip((source, target), pair_lengths(generator), strict=True):
                # Zipf's law: the rank's logarithm is uniform.
                ranks = (int(len(words) ** generator.random()) for _ in range(length - 1))
                print(" ".join(words[rank - 1] for rank in ranks), file=file)

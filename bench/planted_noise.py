"""Spoils pairs of a clean corpus in known ways, for the benchmark and the tests of cleaning."""

import random
from collections.abc import Sequence

Pair = tuple[str, str]
KINDS = ("misaligned", "wrong language", "copied", "cut short")


def spoiled(
    kind: str, pair: Pair, pairs: Sequence[Pair], foreign: str, draw: random.Random
) -> str | None:
    """The pair's new target, or None if the pair is too short for this kind."""
    source, target = pair[0].split(), pair[1].split()
    if kind == "misaligned":
        return draw.choice(pairs)[1]
    if kind == "wrong language":
        return foreign
    if kind == "copied":
        return draw.choice([pair[0], pair[0].upper(), pair[0].lower().rstrip(".")])
    if len(target) < 2:
        return None
    if kind == "half translated":
        return " ".join(target[: len(target) // 2] + source[len(source) // 2 :])
    kept = max(1, round(len(target) * draw.uniform(0.3, 0.6)))
    return " ".join(target[:kept]) + draw.choice(["", "."])


def plant(
    pairs: Sequence[Pair],
    foreign: Sequence[str],
    kinds: Sequence[str] = KINDS,
    share: float = 0.05,
    seed: int = 1,
) -> tuple[list[Pair], list[str]]:
    """Spoils that share of the targets in each kind. Returns all pairs, and the kind of each.

    `foreign` is text in a third language. Its line n goes to pair n, so it may be a translation.
    """
    draw = random.Random(seed)
    result, labels = list(pairs), ["untouched"] * len(pairs)
    count = round(share * len(pairs))
    for place, line in enumerate(draw.sample(range(len(pairs)), count * len(kinds))):
        kind = kinds[place // count]
        target = spoiled(kind, pairs[line], pairs, foreign[line % len(foreign)], draw)
        if target is not None and target != pairs[line][1]:
            result[line], labels[line] = (pairs[line][0], target), kind
    return result, labels

"""The error rate and the time of attend align: docs/performance.md, "Word alignments".

./run exec python bench/word_alignment.py

It learns from 500,000 pairs of Europarl, and is judged on Och and Ney's 447 pairs of Hansards.
"""

import gzip
import os
import re
import resource
import time
from collections.abc import Sequence

from common import corpus_folder, run


def error_rate(rows: Sequence[str], gold_rows: Sequence[str]) -> float:
    """AER in percent. The gold links count from 1: 3-4 is sure, and 3p4 possible."""
    right = total = 0
    for row, gold_row in zip(rows, gold_rows, strict=True):
        found = {(int(i) + 1, int(j) + 1) for i, j in re.findall(r"(\d+)-(\d+)", row)}
        sure, possible = (
            {(int(i), int(j)) for i, j in re.findall(rf"(\d+){sign}(\d+)", gold_row)}
            for sign in ("-", "[-p]")
        )
        right += len(found & sure) + len(found & possible)
        total += len(found) + len(sure)
    return 100 * (1 - right / total)


def main() -> None:
    europarl = [corpus_folder("europarl-500k") / f"train.{side}.bz2" for side in ("en", "fr")]
    *hansards, gold = (
        corpus_folder("alignments") / f"hansards.{n}.gz" for n in ("en", "fr", "gold")
    )
    rows = run("attend", "align", *hansards, "--train", *europarl).stdout.splitlines()
    print(f"AER {error_rate(rows, gzip.decompress(gold.read_bytes()).decode().splitlines()):.2f}")
    start = time.monotonic()
    run("attend", "align", *europarl, "--output", os.devnull)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"Europarl itself: {time.monotonic() - start:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()

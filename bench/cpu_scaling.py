"""How `base` scales on a CPU, by `attend bench` on Europarl with 32,000 pieces.

    ./run exec python bench/cpu_scaling.py

The cases take turns, so that a change in the machine's load falls on all of them.
"""

import argparse
import json
import statistics
from collections.abc import Callable
from pathlib import Path

from common import ROOT, run
from trainers.task import UPDATE_TOKENS, Task

Result = dict[str, float]
SMALL = f"train.batch_tokens={UPDATE_TOKENS} --steps 2"
CASES = {
    "all cores": SMALL,
    "1 rank of one core": f"{SMALL} train.threads=1 --workers 1",
    "2 ranks of one core": f"{SMALL} train.threads=1 --workers 2",
    "1,000 tokens": "train.batch_tokens=1000 train.micro_batch_tokens=512 --steps 5",
    "10,000 tokens": "train.batch_tokens=10000 train.micro_batch_tokens=512 --steps 1 --warm-up 0",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "peers")
    options = parser.parse_args()
    task = Task("base", options.work.resolve() / "base")
    task.prepare()
    command = "attend", "bench", "base", "--data", task.data, "train.device=cpu", "--json"
    rounds: list[dict[str, Result]] = [
        {name: json.loads(run(*command, *flags.split()).stdout) for name, flags in CASES.items()}
        for _ in range(options.rounds)
    ]

    def show(what: str, figure: Callable[[dict[str, Result]], float]) -> None:
        figures = list(map(figure, rounds))
        print(
            f"{what}: {statistics.median(figures):.2f} ({min(figures):.2f} to {max(figures):.2f})"
        )

    def ratio(field: str, of: str, to: str) -> None:
        show(f"{field}, {of} to {to}", lambda cases: cases[of][field] / cases[to][field])

    show("tokens_per_second, all cores", lambda cases: cases["all cores"]["tokens_per_second"])
    show("product_share, all cores", lambda cases: cases["all cores"]["product_share"])
    ratio("tokens_per_second", "2 ranks of one core", "1 rank of one core")
    ratio("step_seconds", "10,000 tokens", "1,000 tokens")
    ratio("peak_memory_bytes", "10,000 tokens", "1,000 tokens")


if __name__ == "__main__":
    main()

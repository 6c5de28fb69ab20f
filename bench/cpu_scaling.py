"""How `base` scales on a CPU, by `attend bench` on Europarl with 32,000 pieces.

    ./run exec python bench/cpu_scaling.py

The cases take turns, so that a change in the machine's load falls on all of them.
"""

import argparse
import json
import statistics
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import ROOT, run
from trainers.task import UPDATE_TOKENS, Task

Result = dict[str, float]
SMALL = f"train.batch_tokens={UPDATE_TOKENS} --steps 2"
ALONE = f"{SMALL} train.threads=1 --workers 1"
PAIR = f"{SMALL} train.threads=1 --workers 2"
CASES = {
    "all cores": SMALL,
    "1 rank of one core": ALONE,
    "2 ranks of one core": PAIR,
    "2 ranks of one core, sharded": f"{PAIR} comm.shard_optimizer=true",
    "1,000 tokens": "train.batch_tokens=1000 train.micro_batch_tokens=512 --steps 5",
    "10,000 tokens": "train.batch_tokens=10000 train.micro_batch_tokens=512 --steps 1 --warm-up 0",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--ranks-only", action="store_true", help="only the cases of one core a rank"
    )
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "peers")
    options = parser.parse_args()
    task = Task("base", options.work.resolve() / "base")
    task.prepare()
    command = "attend", "bench", "base", "--data", task.data, "train.device=cpu", "--json"

    def measure(flags: str) -> Result:
        result: Result = json.loads(run(*command, *flags.split()).stdout)
        return result

    def measure_round() -> dict[str, Result]:
        names = [name for name in CASES if "one core" in name or not options.ranks_only]
        results = {name: measure(CASES[name]) for name in names}
        # Two jobs that share nothing but the machine: the most that two ranks could reach.
        with ThreadPoolExecutor(2) as pool:
            speeds = [one["tokens_per_second"] for one in pool.map(measure, [ALONE, ALONE])]
        return results | {"2 separate jobs": {"tokens_per_second": sum(speeds)}}

    rounds = [measure_round() for _ in range(options.rounds)]

    def show(what: str, figure: Callable[[dict[str, Result]], float]) -> None:
        figures = list(map(figure, rounds))
        print(
            f"{what}: {statistics.median(figures):.2f} ({min(figures):.2f} to {max(figures):.2f})"
        )

    def ratio(field: str, of: str, to: str) -> None:
        show(f"{field}, {of} to {to}", lambda cases: cases[of][field] / cases[to][field])

    for name in "2 ranks of one core", "2 ranks of one core, sharded", "2 separate jobs":
        ratio("tokens_per_second", name, "1 rank of one core")
    if options.ranks_only:
        return
    show("tokens_per_second, all cores", lambda cases: cases["all cores"]["tokens_per_second"])
    show("product_share, all cores", lambda cases: cases["all cores"]["product_share"])
    ratio("step_seconds", "10,000 tokens", "1,000 tokens")
    ratio("peak_memory_bytes", "10,000 tokens", "1,000 tokens")


if __name__ == "__main__":
    main()

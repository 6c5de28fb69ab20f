"""An estimate of how training scales, and of the batch size that keeps many devices busy.

python bench/scaling.py predict --help
./run exec slurm/test_cluster.sh FOLDER python bench/scaling.py check

`check` feeds the model with figures measured on the two-node test cluster, and holds its
predictions against real runs there, over links of several speeds. docs/clusters.md has the model.
"""

import argparse
import math
import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import prepare_multi30k, reports, run


@dataclass
class Model:
    fixed_ms: float  # of a step on one device
    token_ms: float
    all_reduce_ms: float  # of all gradients, as `attend doctor` prints it
    measured_ranks: int
    embedding_share: float  # of the parameters, and so of the work, which is the loss's
    late_share: float  # of the gradients: the last bucket, and the embedding's looked-up rows
    micro_batch_tokens: int
    latency_ms: float = 0  # of all buckets together, for each doubling of the ranks
    copying_ms: float = 0  # of all_reduce_ms, on the cores that compute; none with GPUs

    def step_ms(self, ranks: int, tokens: float) -> float:
        compute = self.fixed_ms + self.token_ms * tokens / ranks
        if ranks == 1:
            return compute
        # A ring moves (N - 1) / N of the data over each link, twice.
        exchange = self.all_reduce_ms * (1 - 1 / ranks) / (1 - 1 / self.measured_ranks)
        exchange += self.latency_ms * max(0, math.log2(ranks / self.measured_ranks))
        # Buckets overlap the layers' backward, which is two thirds of the layers' work.
        last_micro_batch = self.token_ms * min(tokens / ranks, self.micro_batch_tokens)
        overlap = last_micro_batch * (1 - self.embedding_share) * 2 / 3
        waiting = exchange - self.copying_ms
        return compute + self.copying_ms + max(waiting * self.late_share, waiting - overlap)

    def efficiency(self, ranks: int, tokens: float) -> float:
        return self.step_ms(1, tokens) / (ranks * self.step_ms(ranks, tokens))


def predict(model: Model) -> None:
    batches = [25_000, 100_000, 400_000, 1_600_000]
    print("Estimated efficiency, by train.batch_tokens")
    print(f"{'ranks':>6}" + "".join(f"{tokens:11,}" for tokens in batches) + "   80% from")
    for ranks in 8, 32, 128, 512:
        enough = (
            tokens for tokens in range(5000, 10**8, 5000) if model.efficiency(ranks, tokens) >= 0.8
        )
        row = "".join(f"{model.efficiency(ranks, tokens):11.0%}" for tokens in batches)
        print(f"{ranks:6}{row}{next(enough, math.inf):11,}")


LINKS = "10gbit", "1gbit", "300mbit"
TOKENS = 1800  # a step of tiny


def srun(ranks: int, *arguments: object) -> str:
    command = "srun", f"--nodes={ranks}", "--mpi=pmix", "attend", *arguments, "train.threads=1"
    return run(*command).stdout


def step_ms(data: Path, ranks: int, tokens: int, *settings: str) -> float:
    out = Path(tempfile.mkdtemp(dir=data.parent))
    settings += f"train.batch_tokens={tokens}", "train.steps=16", "train.log_every=1"
    srun(ranks, "train", "tiny", "--data", data, "--out", out, "train.valid_every=0", *settings)
    lines = reports(out)[2:]
    return float(
        statistics.median(1e3 * line["target_tokens"] / line["tokens_per_second"] for line in lines)
    )


def all_reduce_ms(data: Path, rate: str) -> float:
    """Leaves the link at that rate."""
    for node in "n1", "n2":
        shaping = "tbf", "rate", rate, "burst", "256kb", "latency", "1s"
        run("tc", "qdisc", "replace", "dev", f"fabric-{node}", "root", *shaping)
    doctor = srun(2, "doctor", "tiny", "--data", data, "--out", data.parent / "doctor")
    return float(re.findall(r"about (\S+) ms", doctor)[0])


def measure_round(data: Path) -> dict[str, float]:
    """Milliseconds, by name."""
    found = {"half": step_ms(data, 1, TOKENS // 2), "whole": step_ms(data, 1, TOKENS)}
    found["copying"] = all_reduce_ms(data, "200gbit")
    for link in LINKS:
        found[f"all-reduce {link}"] = all_reduce_ms(data, link)
        found[link] = step_ms(data, 2, TOKENS)
        if link != LINKS[-1]:
            found[f"bf16 {link}"] = step_ms(data, 2, TOKENS, "comm.wire=bf16")
    return found


def check(work: Path, rounds: int) -> None:
    prepare_multi30k(work / "data")
    results = [measure_round(work / "data") for _ in range(rounds)]
    ms = {name: statistics.median(one[name] for one in results) for name in results[0]}
    token_ms = (ms["whole"] - ms["half"]) / (TOKENS / 2)
    print(f"one rank: {ms['half']:.0f} ms at {TOKENS // 2} tokens, {ms['whole']:.0f} at {TOKENS}")
    print(f"an all-reduce without a limit on the link: {ms['copying']:.0f} ms")
    print(f"{'link':>10}{'all-reduce ms':>15}{'predicted ms':>14}{'measured ms':>13}{'error':>7}")
    for link in LINKS:
        exchange = ms[f"all-reduce {link}"]
        model = Model(
            ms["whole"] - TOKENS * token_ms,
            token_ms,
            exchange,
            measured_ranks=2,
            embedding_share=0.44,
            late_share=0.17,
            micro_batch_tokens=2048,
            copying_ms=min(ms["copying"], exchange),
        )
        predicted = model.step_ms(2, TOKENS)
        error = predicted / ms[link] - 1
        print(f"{link:>10}{exchange:15.0f}{predicted:14.0f}{ms[link]:13.0f}{error:+7.0%}")
    for name, wire in ("fp32", ""), ("bf16", "bf16 "):
        ratios = sorted(one[f"{wire}1gbit"] / one[f"{wire}10gbit"] for one in results)
        spread = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        print(f"a step at 1 Gbit/s over one at 10, with comm.wire={name}: {spread}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("check").add_argument("--rounds", type=int, default=3)
    figures = commands.add_parser("predict")
    figures.add_argument(
        "--step-ms",
        type=float,
        nargs=2,
        required=True,
        help="one device at 3,125 and 25,000 tokens",
    )
    figures.add_argument(
        "--all-reduce-ms",
        type=float,
        required=True,
        help="from attend doctor, on two nodes or more",
    )
    figures.add_argument("--measured-ranks", type=int, required=True, help="of that attend doctor")
    figures.add_argument("--embedding-share", type=float, default=0.3, help="base: 0.3; big: 0.18")
    figures.add_argument(
        "--late-share",
        type=float,
        default=0.3,
        help="of the gradients, sent after backward: the last bucket and the looked-up rows",
    )
    figures.add_argument("--micro-batch-tokens", type=int, default=32768, help="from the log")
    figures.add_argument(
        "--latency-ms", type=float, default=0.2, help="added by each doubling of the ranks"
    )
    given = parser.parse_args()
    if given.command == "check":
        with tempfile.TemporaryDirectory() as folder:
            check(Path(folder), given.rounds)
        return
    small, large = given.step_ms
    token_ms = (large - small) / (25_000 - 3125)
    predict(
        Model(
            small - 3125 * token_ms,
            token_ms,
            given.all_reduce_ms,
            given.measured_ranks,
            given.embedding_share,
            given.late_share,
            given.micro_batch_tokens,
            given.latency_ms,
        )
    )


if __name__ == "__main__":
    main()

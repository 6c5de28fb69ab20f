"""Training speed of attend beside fairseq, on the CPU cores that this process may use.

    ./run exec python bench/fairseq_speed.py

Both train the `tiny` shape (4 + 4 layers, d_model 128, d_ff 256, 4 heads, post-norm, one embedding
matrix, dropout and label smoothing 0.1, Adam) in fp32 on Multi30k English-German, cut into the same
8,000 SentencePiece pieces, with about 1,800 target tokens an update. Each runs both as one process
with a thread a core and as one process a core. The four take turns for some rounds, so that a
change in the machine's load falls on all of them.

Speed is target tokens a second, with </s> and without padding, by each trainer's own clock. The
first updates are warm-up and are left out, and nothing is validated or saved while the clock runs.
The ratio is that of attend's best median to fairseq's best. It takes some minutes on 2 cores, and
the first run also installs fairseq (env/fairseq.yml).
"""

import argparse
import gzip
import json
import os
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import ROOT, corpus_folder, prepare_multi30k, reports, run

CORES = len(os.sched_getaffinity(0))
LANGUAGES = ("en", "de")
REPORT_EVERY = 5  # updates; the first report is the warm-up

# fairseq's limit counts padding, and the longer side of each pair. This leaves about 1,800 real
# target tokens.
FAIRSEQ_MAX_TOKENS = 2048

# fairseq loads a validation set even if it never validates.
FAIRSEQ_RECIPE = """
    --arch transformer --encoder-layers 4 --decoder-layers 4 --share-all-embeddings
    --encoder-embed-dim 128 --encoder-ffn-embed-dim 256 --encoder-attention-heads 4
    --decoder-embed-dim 128 --decoder-ffn-embed-dim 256 --decoder-attention-heads 4
    --dropout 0.1 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --optimizer adam --adam-betas (0.9,0.98) --adam-eps 1e-9
    --lr-scheduler inverse_sqrt --lr 0.003 --warmup-updates 800
    --cpu --disable-validation --valid-subset train --no-save --log-format json
"""

FAIRSEQ_TUNING = """
    --num-workers 0 --required-batch-size-multiple 1
    --distributed-backend gloo --ddp-backend legacy_ddp
"""

# glibc otherwise maps each large tensor afresh, and fairseq spends its time in page faults.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}


@dataclass(frozen=True)
class Report:
    """What a trainer says of the last REPORT_EVERY updates."""

    tokens_per_update: float
    tokens_per_second: float


def install_fairseq(prefix: Path) -> None:
    if (prefix / "bin" / "fairseq-train").exists():
        return
    tool = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    tool = tool or os.environ.get("MAMBA_EXE") or os.environ.get("CONDA_EXE")
    if not tool:
        sys.exit(f"error: no fairseq in {prefix}, and no micromamba, mamba or conda to install it")
    print(f"Installing fairseq into {prefix}", file=sys.stderr)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    run(tool, "env", "create", "--yes", "--prefix", prefix, "--file", ROOT / "env" / "fairseq.yml")


class Attend:
    name = "attend"

    def __init__(self, scratch: Path) -> None:
        self.data = scratch / "attend-data"
        self.out = scratch / "attend-run"
        prepare_multi30k(self.data)
        (self.segmenter,) = self.data.rglob("*.model")

    def train(self, workers: int, updates: int) -> list[Report]:
        shutil.rmtree(self.out, ignore_errors=True)  # or the run would resume
        run(
            *("attend", "train", "tiny", "--data", self.data, "--out", self.out),
            *("--workers", workers, f"train.steps={updates}", f"train.log_every={REPORT_EVERY}"),
            *("train.valid_every=0", "train.device=cpu", "train.precision=fp32"),
        )
        return [
            Report(line["target_tokens"], line["tokens_per_second"]) for line in reports(self.out)
        ]


class Fairseq:
    name = "fairseq"

    def __init__(self, corpus: list[Path], scratch: Path, segmenter: Path, prefix: Path) -> None:
        self.bin = prefix / "bin"
        self.data = scratch / "fairseq-data"
        self.out = scratch / "fairseq-run"
        model = f"--model={segmenter}"
        for language, file in zip(LANGUAGES, corpus, strict=True):
            text = scratch / f"text.{language}"
            text.write_bytes(gzip.decompress(file.read_bytes()))
            run(self.bin / "spm_encode", model, f"--output={scratch}/pieces.{language}", text)

        # Every piece, used or not, so that both output layers have the same size. fairseq adds
        # the special ones itself.
        table = run(self.bin / "spm_export_vocab", model).stdout.rstrip("\n").split("\n")
        pieces = [row.rpartition("\t")[0] for row in table]
        special = {"<s>", "</s>", "<pad>", "<unk>"}
        dictionary = scratch / "dictionary.txt"
        rows = "".join(f"{piece} 1\n" for piece in pieces if piece not in special)
        dictionary.write_text(rows, encoding="utf-8")
        run(
            *(self.bin / "fairseq-preprocess", "--trainpref", scratch / "pieces"),
            *("--source-lang", LANGUAGES[0], "--target-lang", LANGUAGES[1]),
            *("--srcdict", dictionary, "--joined-dictionary", "--destdir", self.data),
        )

    def train(self, workers: int, updates: int) -> list[Report]:
        # fairseq starts workers of its own only on GPUs.
        torchrun = (self.bin / "torchrun", "--standalone", f"--nproc-per-node={workers}")
        output = run(
            *((*torchrun, "--local-addr=127.0.0.1", "--no-python") if workers > 1 else ()),
            *(self.bin / "fairseq-train", self.data, "--save-dir", self.out),
            *FAIRSEQ_RECIPE.split(),
            *FAIRSEQ_TUNING.split(),
            *("--distributed-world-size", workers, "--max-tokens", FAIRSEQ_MAX_TOKENS // workers),
            *("--max-update", updates, "--log-interval", REPORT_EVERY),
            env=KEEP_FREED_MEMORY | {"OMP_NUM_THREADS": str(CORES // workers)},
        )
        # A report is "time | INFO | train_inner | {...}", in which a "word" is a target token.
        tails = [line.partition("train_inner")[2] for line in output.stdout.splitlines()]
        lines = [json.loads(tail[tail.index("{") :]) for tail in tails if tail]
        return [Report(float(line["wpb"]), float(line["wps"])) for line in lines]


def measure(trainer: Attend | Fairseq, workers: int, updates: int) -> Report:
    """Trains from scratch, and sums up the `updates` that follow the warm-up."""
    results = trainer.train(workers, REPORT_EVERY + updates)[-(updates // REPORT_EVERY) :]
    sizes = [report.tokens_per_update for report in results]
    speeds = [report.tokens_per_second for report in results]
    return Report(statistics.mean(sizes), statistics.harmonic_mean(speeds, weights=sizes))


def print_table(rounds: dict[tuple[str, int], list[Report]]) -> None:
    print(f"Target tokens a second on {CORES} cores\n")
    print("| Trainer | Workers | Median | Slowest | Fastest | Target tokens an update |")
    print("|---|--:|--:|--:|--:|--:|")
    best: dict[str, float] = {}
    for (name, workers), results in rounds.items():
        speeds = [report.tokens_per_second for report in results]
        size = statistics.mean(report.tokens_per_update for report in results)
        figures = (statistics.median(speeds), min(speeds), max(speeds), size)
        print(f"| {name} | {workers} |", *(f"{figure:,.0f} |" for figure in figures))
        best[name] = max(best.get(name, 0), statistics.median(speeds))
    print(f"\nattend is {best['attend'] / best['fairseq']:.2f} times as fast as fairseq.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--fairseq-env",
        type=Path,
        default=Path(os.environ.get("ATTEND_ENVS", ROOT / ".envs")) / "fairseq",
        help="a conda environment with fairseq, created if absent (default: .envs/fairseq)",
    )
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--updates", type=int, default=20, help="timed a round (%(default)s)")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error(f"--rounds is {arguments.rounds}: give at least 1")
    if arguments.updates < 1 or arguments.updates % REPORT_EVERY != 0:
        parser.error(f"--updates is {arguments.updates}: give a multiple of {REPORT_EVERY} above 0")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    corpus = [corpus_folder("multi30k") / f"train.{language}.gz" for language in LANGUAGES]
    if not shutil.which("attend"):
        sys.exit("error: attend is not on PATH: use ./run exec python bench/fairseq_speed.py")
    prefix = arguments.fairseq_env.resolve()
    install_fairseq(prefix)

    rounds: dict[tuple[str, int], list[Report]] = {}
    with tempfile.TemporaryDirectory(prefix="attend-bench-") as scratch:
        attend = Attend(Path(scratch))
        fairseq = Fairseq(corpus, Path(scratch), attend.segmenter, prefix)
        for number in range(1, arguments.rounds + 1):
            for workers in sorted({1, CORES}):
                for trainer in (attend, fairseq):
                    report = measure(trainer, workers, arguments.updates)
                    rounds.setdefault((trainer.name, workers), []).append(report)
                    print(
                        f"round {number}: {trainer.name} on {workers} worker(s): "
                        f"{report.tokens_per_second:,.0f} target tokens a second",
                        file=sys.stderr,
                    )
    print_table(rounds)


if __name__ == "__main__":
    main()

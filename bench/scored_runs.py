"""Training by the clock, and scoring the result: what the benchmarks of time to a score share."""

import json
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from common import run

WORKERS = len(os.sched_getaffinity(0))
FP32 = "train.precision=fp32"


@dataclass(frozen=True)
class TimedRun:
    folder: Path
    start: float  # by the clock of the files
    seconds: float  # of the whole command

    @property
    def checkpoints(self) -> list[Path]:
        return sorted((self.folder / "checkpoints").glob("step-*"))

    def seconds_until(self, file: Path) -> float:
        return file.stat().st_mtime - self.start

    def average_of_last(self, count: int) -> Path:
        run("attend", "average", *self.checkpoints[-count:], "--out", self.folder / "average")
        return self.folder / "average"


def train(recipe: str, data: Path, folder: Path, *settings: str, status: int = 0) -> TimedRun:
    """From scratch, with a worker a core."""
    shutil.rmtree(folder, ignore_errors=True)
    start = time.time()
    folders = "--data", data, "--out", folder
    run("attend", "train", recipe, *folders, "--workers", WORKERS, FP32, *settings, status=status)
    return TimedRun(folder, start, time.time() - start)


def bleu_of_text(translations: Path, reference: Path) -> float:
    scores = run("attend", "score", reference, "--input", translations, "--json").stdout
    return float(json.loads(scores)["bleu"])


def bleu_of_model(model: Path, source: Path, reference: Path, scratch: Path) -> float:
    """With the paper's search, whether or not the model has tuned its length penalty."""
    run("attend", "translate", model, "--input", source, "--output", scratch, "--alpha", 0.6)
    return bleu_of_text(scratch, reference)

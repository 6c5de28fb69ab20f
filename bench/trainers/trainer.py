"""What the benchmark needs to know of a trainer."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from common import ENVS, install_environment

from trainers.processes import CORES, Command, Failure
from trainers.task import UPDATE_TOKENS, Task, filling


@dataclass(frozen=True)
class Layout:
    workers: int = 1  # which share out the cores
    accumulate: int = 1  # batches of each worker in an update

    def batch_tokens(self, fill: float = 1) -> int:
        """The limit on a batch, for a trainer whose real target tokens are `fill` of its limit."""
        return round(UPDATE_TOKENS / fill / self.workers / self.accumulate)


@dataclass(frozen=True)
class Update:
    tokens: float  # real ones of the target side, with </s>, over all workers
    seconds: float


def install(name: str) -> None:
    if not install_environment(name):
        raise Failure(f"env/{name}.yml would not install (see {ENVS / name}.log)")


class Trainer(ABC):
    name: str
    worker_counts = sorted({1, CORES})
    accumulates = True

    def __init__(self, task: Task) -> None:
        self.task = task
        self.python = ENVS / self.name / "bin" / "python"
        self.data = task.folder / f"{self.name}-data"

    def set_up(self) -> None:
        install(self.name)
        if not self.data.exists():
            with filling(self.data) as draft:
                self.prepare(draft)

    def prepare(self, data: Path) -> None:  # noqa: B027 (some need nothing)
        """Writes the corpus in the trainer's own format."""

    @abstractmethod
    def commands(self, layout: Layout, out: Path) -> list[Command]:
        """They train until they are stopped, and neither validate nor save meanwhile."""

    def updates(self, outputs: list[str], layout: Layout, out: Path) -> list[Update]:
        """Those done so far, by the trainer's own clock: here that of drivers/clock.py."""
        workers = [map(json.loads, re.findall(r"^update (.*)", text, re.M)) for text in outputs]
        return [
            Update(sum(share["tokens"] for share in shares), shares[0]["seconds"])
            for shares in zip(*workers, strict=False)
        ]

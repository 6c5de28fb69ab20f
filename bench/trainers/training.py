"""Times the trainers in turn, finds the best layout of each, and prints the comparison."""

import statistics
import sys
import time
from dataclasses import dataclass, field

from trainers.processes import CORES, Failure, started
from trainers.task import Task, emptied
from trainers.trainer import Layout, Trainer, Update

PATIENCE = 1800  # seconds for one start of a trainer, compiling included


@dataclass(frozen=True)
class Plan:
    rounds: int
    warm_up: int  # updates
    updates: int  # timed, each round
    accumulate: list[int]  # to try beside 1


def speed_of(updates: list[Update]) -> float:
    return sum(update.tokens for update in updates) / sum(update.seconds for update in updates)


@dataclass
class Result:
    """Of one trainer in one layout."""

    rounds: list[list[Update]] = field(default_factory=list)
    peak_memory: int = 0

    @property
    def speeds(self) -> list[float]:
        """Of each round, or with only one round, of each update."""
        spans = self.rounds if len(self.rounds) > 1 else [[update] for update in self.rounds[0]]
        return list(map(speed_of, spans))

    @property
    def speed(self) -> float:
        """The median round's. Batches differ in length, so no single update stands for a round."""
        return statistics.median(map(speed_of, self.rounds))

    @property
    def tokens_an_update(self) -> float:
        return statistics.mean(update.tokens for updates in self.rounds for update in updates)


def describe(layout: Layout) -> str:
    accumulation = f", {layout.accumulate} batches each" if layout.accumulate > 1 else ""
    return f"{layout.workers} × {CORES // layout.workers}{accumulation}"


class Contestant:
    def __init__(self, trainer: Trainer, plan: Plan) -> None:
        self.trainer, self.plan = trainer, plan
        self.results: dict[Layout, Result] = {}
        self.failures: list[str] = []

    @property
    def best(self) -> Layout:
        """Among the layouts that ran the most rounds."""
        results = self.results
        return max(results, key=lambda layout: (len(results[layout].rounds), results[layout].speed))

    def first_round(self) -> None:
        """One worker against one a core, and then the faster with accumulated gradients."""
        try:
            self.trainer.set_up()
        except Failure as failure:
            self.failures.append(f"{self.trainer.name} would not run: {failure}")
            return
        for workers in self.trainer.worker_counts:
            self.measure(Layout(workers))
        if self.results and self.trainer.accumulates:
            workers = self.best.workers
            for batches in self.plan.accumulate:
                self.measure(Layout(workers, batches))

    def later_round(self) -> None:
        if self.results:
            self.measure(self.best)

    def measure(self, layout: Layout) -> None:
        name = f"{self.trainer.name} ({describe(layout)})"
        try:
            updates, memory = self.train(layout)
        except Failure as failure:
            self.failures.append(f"{name} would not run: {failure}")
            print(self.failures[-1], file=sys.stderr)
            return
        result = self.results.setdefault(layout, Result())
        result.rounds.append(updates)
        result.peak_memory = max(result.peak_memory, memory)
        print(f"{name}: {speed_of(updates):,.0f} tokens a second", file=sys.stderr)

    def train(self, layout: Layout) -> tuple[list[Update], int]:
        """Trains from scratch. Returns the timed updates and the peak memory."""
        trainer, first, last = (
            self.trainer,
            self.plan.warm_up,
            self.plan.warm_up + self.plan.updates,
        )
        run = f"{trainer.name}-{layout.workers}-{layout.accumulate}"
        out = emptied(trainer.task.folder / "runs" / run)
        deadline = time.monotonic() + PATIENCE
        with started(trainer.commands(layout, out), out) as job:
            while len(updates := trainer.updates(job.outputs(), layout, out)) < last:
                if not job.is_running() or time.monotonic() > deadline:
                    raise Failure(f"it stopped after {len(updates)} updates (see {out})")
                time.sleep(0.25)
            return updates[first:last], job.peak_memory()


def print_table(contestants: list[Contestant]) -> None:
    print(
        "| Trainer | Workers × threads | Rounds | Tokens a second | Slowest | Fastest "
        "| Tokens an update | Peak MB |\n|---|---|--:|--:|--:|--:|--:|--:|"
    )
    for contestant in contestants:
        for layout, result in contestant.results.items():
            name = contestant.trainer.name
            figures = (len(result.rounds), result.speed, min(result.speeds), max(result.speeds))
            sizes = (result.tokens_an_update, result.peak_memory / 1e6)
            print(
                f"| {f'**{name}**' if layout == contestant.best else name} | {describe(layout)} |",
                *(f"{figure:,.0f} |" for figure in (*figures, *sizes)),
            )


def print_ratios(attend: Contestant, peer: Contestant) -> None:
    ratio = attend.results[attend.best].speed / peer.results[peer.best].speed
    print(f"- attend is {ratio:.2f} times as fast as {peer.trainer.name}, best against best.")
    if peer.trainer.name == "fairseq":
        for layout, theirs in peer.results.items():
            if ours := attend.results.get(Layout(layout.workers)):
                ratio = ours.peak_memory / theirs.peak_memory
                print(f"  - Its peak memory is {ratio:.2f} of fairseq's ({describe(layout)}).")


def compare_training(task: Task, trainers: list[Trainer], plan: Plan) -> None:
    """The first of the trainers is attend."""
    attend, *peers = contestants = [Contestant(trainer, plan) for trainer in trainers]
    for contestant in contestants:
        contestant.first_round()
    for _ in range(plan.rounds - 1):
        for contestant in contestants:
            contestant.later_round()

    print(f"\n## Training {task.name}: {task.vocabulary_size:,} pieces, {CORES} cores\n")
    print_table(contestants)
    print()
    for peer in peers:
        if attend.results and peer.results:
            print_ratios(attend, peer)
    for contestant in contestants:
        for failure in contestant.failures:
            print(f"- {failure}")

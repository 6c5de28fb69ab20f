"""Recipes that are given the same time on a corpus, and nothing else changed but their length.

./run exec python bench/equal_time.py en-fr|kyoto MINUTES FOLDER

A decaying rate must know the run's length, so those recipes get the steps that fit, by a short
timing. tiny comes last, gets as long as the slowest of them took, and is scored both as it ends and
with its last three checkpoints averaged.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

from common import corpus_folder, reports, run
from scored_runs import FP32, WORKERS, TimedRun, bleu_of_model, train

CHECKPOINTS = 12  # as in a run of tiny on Multi30k


@dataclass(frozen=True)
class Corpus:
    name: str
    languages: tuple[str, str]
    test: str
    recipes: tuple[str, ...]  # beside tiny

    def part(self, name: str) -> list[Path]:
        return [corpus_folder(self.name) / f"{name}.{side}.gz" for side in self.languages]


CORPORA = {
    "en-fr": Corpus("multi30k", ("en", "fr"), "test_2016_flickr", ("tiny-fast",)),
    "kyoto": Corpus("kyoto", ("ja", "en"), "test", ("small", "tiny-fast")),
}


def steps_within(seconds: float, recipe: str, data: Path, *settings: str) -> int:
    timing = "--data", data, "--workers", WORKERS, "--steps", 30, "--json", FP32, *settings
    measured = json.loads(run("attend", "bench", recipe, *timing).stdout)
    return round(seconds / float(measured["step_seconds"]))


def print_row(name: str, timed: TimedRun, model: Path, corpus: Corpus) -> None:
    scores = (
        bleu_of_model(model, source, reference, timed.folder / "output")
        for source, reference in map(corpus.part, ("val", corpus.test))
    )
    length = f"{reports(timed.folder)[-1]['epoch']:.1f} | {timed.seconds / 60:.1f}"
    print(f"| {name} | {length} |", *(f"{score:.2f} |" for score in scores), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("minutes", type=float)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    corpus, data = CORPORA[options.corpus], options.folder / "data"
    options.folder.mkdir(parents=True, exist_ok=True)
    if not data.exists():
        sets = "--train", *corpus.part("train"), "--valid", *corpus.part("val")
        run("attend", "prepare", *sets, "--vocab-size", 8000, "--out", data)

    print("| Recipe | Epochs | Minutes | Validation BLEU | Test BLEU |\n|---|--:|--:|--:|--:|")
    longest = 0.0
    for recipe in corpus.recipes:
        steps = steps_within(60 * options.minutes, recipe, data)
        length = f"train.steps={steps}", "train.valid_every=0"
        timed = train(recipe, data, options.folder / recipe, *length)
        print_row(recipe, timed, timed.folder, corpus)
        longest = max(longest, timed.seconds)

    every = max(1, steps_within(longest, "tiny", data) // CHECKPOINTS)
    limit = f"train.time_limit_minutes={longest / 60}", "train.epochs=300", "train.valid_every=0"
    settings = *limit, f"checkpoint.every_steps={every}"
    timed = train("tiny", data, options.folder / "tiny", *settings, status=75)
    print_row("tiny", timed, timed.folder, corpus)
    print_row("tiny, averaged", timed, timed.average_of_last(3), corpus)


if __name__ == "__main__":
    main()

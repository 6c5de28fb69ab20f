"""The time of whole commands, and the score that they reach.

./run exec python bench/equal_time.py CORPUS FOLDER RUN... [--seeds N] [--test]

A RUN is a recipe and its settings in one argument, such as 'auto train.minutes=2'. It may begin
with the path of another build's attend, which then prepares, trains and translates. auto gets
prepare's default vocabulary, and the other recipes 8,000 pieces. Each has a worker a core, and
the seeds take turns, so that a drift in the machine's speed meets all runs alike.
"""

import argparse
import shlex
import shutil
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from common import corpus_folder, reports, run
from scored_runs import WORKERS, bleu_of_text


@dataclass(frozen=True)
class Corpus:
    folder: str
    languages: tuple[str, str]
    test: str = "test"
    test_folder: str | None = None

    def part(self, name: str) -> list[Path]:
        folder = corpus_folder(
            self.test_folder if self.test_folder and name == self.test else self.folder
        )
        return [next(folder.glob(f"{name}.{side}.*")) for side in self.languages]


CORPORA = {
    "multi30k": Corpus("multi30k", ("en", "de"), "test_2016_flickr"),
    "multi30k-en-fr": Corpus("multi30k", ("en", "fr"), "test_2016_flickr"),
    "sorbian": Corpus("sorbian", ("hsb", "de")),
    "europarl": Corpus("europarl-500k", ("en", "fr"), "newstest2014", "newstest/en-fr"),
    "kyoto": Corpus("kyoto", ("ja", "en")),
}


def measure(words: list[str], corpus: Corpus, folder: Path, seed: int, test: bool) -> list[float]:
    """Returns the seconds, the epochs and the scores of one run."""
    program, (recipe, *settings) = (words[0], words[1:]) if "/" in words[0] else ("attend", words)
    data, model, output = folder / "data", folder / f"seed-{seed}", folder / f"seed-{seed}.txt"
    if not data.exists():
        sets = "--train", *corpus.part("train"), "--valid", *corpus.part("val")
        size = () if recipe == "auto" else ("--vocab-size", 8000)
        run(program, "prepare", *sets, *size, "--out", data)
    shutil.rmtree(model, ignore_errors=True)
    start = time.monotonic()
    where = "--data", data, "--out", model, "--workers", WORKERS
    run(program, "train", recipe, *where, f"train.seed={seed}", *settings)
    seconds = time.monotonic() - start

    def bleu(part: str, *search: object) -> float:
        source, reference = corpus.part(part)
        run(program, "translate", model, "--input", source, "--output", output, *search)
        return bleu_of_text(output, reference)

    scores = [bleu("val", "--alpha", 0.6), bleu("val"), *([bleu(corpus.test)] if test else [])]
    return [seconds, reports(model)[-1]["epoch"], *scores]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--seeds", type=int, default=1, help="the table has their mean")
    parser.add_argument("--test", action="store_true", help="also score the test set")
    options = parser.parse_args()

    results: dict[str, list[list[float]]] = {name: [] for name in options.runs}
    for seed in range(1, options.seeds + 1):
        for number, (name, rows) in enumerate(results.items(), 1):
            folder = options.folder / f"{options.corpus}-{number}"
            folder.mkdir(parents=True, exist_ok=True)
            corpus = CORPORA[options.corpus]
            rows.append(measure(shlex.split(name), corpus, folder, seed, options.test))
            print(f"{name}, seed {seed}:", *(f"{x:.2f}" for x in rows[-1]), file=sys.stderr)

    header = ["Seconds", "Epochs", "BLEU, the paper's penalty", "The model's own"]
    header += ["Test BLEU"] if options.test else []
    print("| Run |", *(f"{title} |" for title in header))
    print("|---|" + len(header) * "--:|")
    for name, rows in results.items():
        print(f"| {name} |", *(f"{statistics.mean(x):.2f} |" for x in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()

"""Multi30k from raw text to BLEU on test_2016_flickr. The same command again resumes.

./run exec python bench/multi30k_quality.py auto|tiny|en-de|best|en-fr FOLDER [--workers N]
"""

import argparse
import gzip
import itertools
import json
import time
from dataclasses import dataclass
from pathlib import Path

from common import corpus_folder, prepare_multi30k, reports, run
from sacremoses import MosesPunctNormalizer, MosesTokenizer


@dataclass(frozen=True)
class Recipe:
    """Of its averages and searches, the pair with the best validation BLEU is used.
    Without any, the run itself translates with its own defaults."""

    language: str
    pieces: int | str
    config: str
    averages: tuple[str, ...] = ()
    searches: tuple[str, ...] = ("",)


SEARCHES = tuple(f"--beam 5 --length-penalty power --alpha {alpha}" for alpha in (0.6, 1.0, 1.4))
RECIPES = {
    "auto": Recipe("de", "auto", "auto train.minutes=29"),
    "tiny": Recipe("de", 8000, "tiny", ("--last 3",), ("--beam 4",)),
    "en-de": Recipe("de", 6000, "multi30k", ("--last 10", "--moving-average"), SEARCHES),
    "best": Recipe("de", 6000, "multi30k-best", ("--last 1", "--last 5"), SEARCHES),
    "en-fr": Recipe("fr", 6000, "tiny train.epochs=15 model.dropout=0.15", ("--last 3",), SEARCHES),
}


def part(name: str, language: str) -> Path:
    return corpus_folder("multi30k") / f"{name}.{language}.gz"


def train(recipe: Recipe, work: Path, workers: int) -> None:
    if not (work / "data").exists():
        prepare_multi30k(work / "data", recipe.language, recipe.pieces)
    folders = "--data", work / "data", "--out", work / "run"
    start = time.monotonic()
    run("attend", "train", *recipe.config.split(), *folders, "--workers", workers)
    minutes = (time.monotonic() - start) / 60
    print(f"{reports(work / 'run')[-1]['step']} steps; this start took {minutes:.1f} minutes")


def choose(recipe: Recipe, work: Path) -> tuple[Path, str]:
    """The averaged model and the search options."""
    models = [work / "-".join(average.lstrip("-").split()) for average in recipe.averages]
    for average, model in zip(recipe.averages, models, strict=True):
        if not model.exists():
            run("attend", "average", work / "run", *average.split(), "--out", model)

    def validate(choice: tuple[Path, str]) -> float:
        translate(*choice, "val", work / "val.out")
        score = "attend", "score", part("val", recipe.language), "--input", work / "val.out"
        bleu = float(json.loads(run(*score, "--lowercase", "--json").stdout)["bleu"])
        print(f"validation: {bleu:.2f} for {choice[0].name}, {choice[1]}")
        return bleu

    return max(itertools.product(models or [work / "run"], recipe.searches), key=validate)


def translate(model: Path, search: str, name: str, out: Path) -> None:
    run("attend", "translate", model, *search.split(), "--input", part(name, "en"), "--output", out)


def tokenize(text: bytes, language: str, out: Path) -> None:
    """As Multi30k's own tokenized release is made: lower-cased, normalized, Moses-tokenized."""
    normalizer, tokenizer = MosesPunctNormalizer(language), MosesTokenizer(language)
    lines = map(normalizer.normalize, text.decode().lower().splitlines())
    out.write_text(
        "".join(" ".join(tokenizer.tokenize(line, escape=False)) + "\n" for line in lines)
    )


def test(model: Path, search: str, language: str, work: Path) -> None:
    reference, output = part("test_2016_flickr", language), work / "test.out"
    translate(model, search, "test_2016_flickr", output)
    print(f"test, with {model.name}, {search}")
    print(run("attend", "score", reference, "--input", output, "--interval").stdout, end="")
    tokenize(gzip.decompress(reference.read_bytes()), language, work / "reference.tok")
    tokenize(output.read_bytes(), language, work / "test.tok")
    score = "attend", "score", work / "reference.tok", "--input", work / "test.tok"
    print("lower-cased and tokenized:")
    print(run(*score, "--tokenize", "none", "--interval").stdout, end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    recipe, work = RECIPES[options.recipe], options.folder
    work.mkdir(parents=True, exist_ok=True)
    train(recipe, work, options.workers)
    test(*choose(recipe, work), recipe.language, work)


if __name__ == "__main__":
    main()

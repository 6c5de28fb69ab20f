"""What noise and protection do for a model of Europarl: docs/performance.md, "Real input".

./run exec python bench/robustness.py FOLDER [--minutes 20] [--only PART...]

Trains auto with its noise and without, unless FOLDER has the runs "noise" and "plain" already.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from common import ENVS, ROOT, corpus_folder, install_environment, run
from robust import terms, verbatim
from robust.translators import by_attend, by_ctranslate2, corpus_lines, saved, scores

Translate = Callable[[Sequence[str]], list[str]]
Rows = Iterator[tuple[str, float]]

TRAINING = [corpus_folder("europarl-500k") / f"train.{side}.bz2" for side in ("en", "fr")]
SOURCES, REFERENCES = (corpus_lines("europarl-500k", f"val.{side}") for side in ("en", "fr"))


def casing_and_typos(translate: Translate) -> Rows:
    command = [ENVS / "typos/bin/python", ROOT / "bench/robust/mistype.py"]
    typed = subprocess.check_output(command, input="\n".join(SOURCES), text=True).split("\n")[:-1]
    yield "Plain text, BLEU", scores(outputs := translate(SOURCES), REFERENCES)["bleu"]
    yield "Plain text, lower-cased BLEU", scores(outputs, REFERENCES, "--lowercase")["bleu"]
    for name, lines in {
        "UPPER CASE": [line.upper() for line in SOURCES],
        "Title Case": [" ".join(w[:1].upper() + w[1:] for w in s.split()) for s in SOURCES],
        "Typos in one word of ten": typed,
    }.items():
        yield name, scores(translate(lines), REFERENCES, "--lowercase")["bleu"]


def reddit(translate: Translate) -> Rows:
    references = corpus_lines("rocs-mt", "ref.fr")
    for form in "normalized", "raw":
        outputs = translate(corpus_lines("rocs-mt", f"{form}.en"))
        yield f"RoCS-MT {form}, chrF", scores(outputs, references)["chrf"]


def markup(translate: Translate) -> Rows:
    sources, references = (corpus_lines("markup", f"dev.{side}") for side in ("en", "fr"))
    outputs = translate(sources)
    kept = sum(map(verbatim.keeps_tags, sources, outputs))
    yield "Help text: well-formed with its tags, %", 100 * kept / len(sources)
    yield (
        "Its chrF inside the tags",
        scores(*verbatim.contents_of_tags(outputs, references))["chrf"],
    )
    ours, theirs = (list(map(verbatim.without_tags, side)) for side in (outputs, references))
    yield "Its chrF in all, without the tags", scores(ours, theirs)["chrf"]


def copying(translate: Translate) -> Rows:
    for name, items in {
        "Addresses": verbatim.planted(SOURCES, verbatim.ADDRESSES, 200),
        "Format strings": verbatim.planted(SOURCES, verbatim.FORMATS, 150),
        "Emoji": verbatim.planted(SOURCES, verbatim.EMOJI, 150),
        "Numbers": verbatim.with_other_numbers(SOURCES, 500),
    }.items():
        outputs = translate([line for line, _ in items])
        yield f"{name} that come through, %", verbatim.share_copied(items, outputs)


def print_glossary_use(model: Path) -> None:
    glossary = terms.glossary_of(SOURCES, REFERENCES, 200, *TRAINING)
    table = saved("glossary.tsv", ["\t".join(row) for row in glossary.items()])
    print("\n| | BLEU | Terms used as they are, % | Or inflected, % |\n|---|--:|--:|--:|")
    for name, options in ("No glossary", ()), ("`--glossary`", ("--glossary", table)):
        outputs = by_attend(model, SOURCES, *options)
        exact, inflected = terms.shares_used(glossary, SOURCES, outputs)
        bleu = scores(outputs, REFERENCES)["bleu"]
        print(f"| {name} | {bleu:.2f} | {exact:.1f} | {inflected:.1f} |")


def train_missing(minutes: float) -> None:
    valid = saved("valid.en", SOURCES), saved("valid.fr", REFERENCES)
    # The size is prepare's own choice. Named, it leaves no pieces to text in capitals.
    without_noise = ["--vocab-size", "19500"], ["train.noise=0"]
    for name, (vocabulary, settings) in ("plain", without_noise), ("noise", ([], [])):
        if Path(name).exists():
            continue
        sets = "--train", *TRAINING, "--valid", *valid
        run("attend", "prepare", *sets, *vocabulary, "--out", f"{name}-data", "--overwrite")
        folders = "--data", f"{name}-data", "--out", name
        run("attend", "train", "auto", *folders, f"train.minutes={minutes}", *settings)


def main() -> None:
    parts = {part.__name__: part for part in (casing_and_typos, reddit, markup, copying)}
    columns: dict[str, Translate] = {
        "plain": partial(by_attend, Path("plain")),
        "noise": partial(by_attend, Path("noise")),
        "ctranslate2": partial(by_ctranslate2, Path("noise")),
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument(
        "--only", nargs="+", choices=[*parts, "glossary"], default=[*parts, "glossary"]
    )
    parser.add_argument("--columns", nargs="+", choices=columns, default=list(columns))
    options = parser.parse_args()
    if not all(map(install_environment, ("typos", "ecosystem"))):
        sys.exit("error: env/typos.yml or env/ecosystem.yml would not install")
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    train_missing(options.minutes)

    print("| |", *(f"{name} |" for name in options.columns))
    print("|---|" + len(options.columns) * "--:|")
    for part in (parts[name] for name in options.only if name in parts):
        for row in zip(*(part(columns[name]) for name in options.columns), strict=True):
            print(f"| {row[0][0]} |", *(f"{value:.2f} |" for _, value in row), flush=True)
    if "glossary" in options.only:
        print_glossary_use(Path("noise"))


if __name__ == "__main__":
    main()

"""What subword sampling and a vocabulary for each side give, when tiny-fast has equal time.

./run exec python bench/subwords.py multi30k|sorbian|kyoto MINUTES FOLDER

Each variant gets the steps that fit, by a short timing. Scores are on the validation set, and for
multi30k also on a copy of it with typos in one word of ten.
"""

import argparse
import gzip
import random
import re
from pathlib import Path

from common import corpus_folder, reports, run
from scored_runs import bleu_of_model, train

SAMPLING = "train.subword_dropout=0.1"
LANGUAGES = {"multi30k": ("en", "de"), "sorbian": ("hsb", "de"), "kyoto": ("ja", "en")}
# Options of prepare begin with --, and the others are settings.
VARIANTS: dict[str, list[tuple[str, ...]]] = {
    "multi30k": [(), (SAMPLING,), (SAMPLING, "train.subword_dropout_on=source")],
    "sorbian": [(), (SAMPLING,)],
    "kyoto": [(), ("--separate-vocabs",)],
}


def with_typos(text: str) -> str:
    """A letter is left out, doubled, swapped with the next, or replaced."""
    draw = random.Random(1)

    def mistype(match: re.Match[str]) -> str:
        word = match[0]
        if draw.random() >= 0.1:
            return word
        at = draw.randrange(len(word) - 1)
        first, second = word[at], word[at + 1]
        other = draw.choice("abcdefghijklmnopqrstuvwxyz")
        typed = draw.choice([second, 2 * first + second, second + first, other + second])
        return word[:at] + typed + word[at + 2 :]

    return re.sub(r"[^\W\d]{2,}", mistype, text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", choices=VARIANTS)
    parser.add_argument("minutes", type=float)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    training, validation = (
        [corpus_folder(options.corpus) / f"{part}.{side}.gz" for side in LANGUAGES[options.corpus]]
        for part in ("train", "val")
    )
    sources = [validation[0]]
    if options.corpus == "multi30k":
        sources.append(options.folder / "typos")
        sources[1].write_text(with_typos(gzip.decompress(sources[0].read_bytes()).decode()))

    print("| Variant | Epochs | Minutes | BLEU |" + " With typos |" * (len(sources) - 1))
    for number, variant in enumerate(VARIANTS[options.corpus]):
        flags = [word for word in variant if word.startswith("--")]
        settings = [word for word in variant if word not in flags]
        data = options.folder / f"data-{number}"
        sets = "--train", *training, "--valid", *validation
        run("attend", "prepare", *sets, "--vocab-size", 8000, *flags, "--overwrite", "--out", data)
        length = f"train.minutes={options.minutes}", "train.valid_every=0"
        timed = train("tiny-fast", data, options.folder / f"run-{number}", *settings, *length)
        scratch = timed.folder / "output"
        scores = [bleu_of_model(timed.folder, text, validation[1], scratch) for text in sources]
        cells = (
            " ".join(variant) or "plain",
            f"{reports(timed.folder)[-1]['epoch']:.1f}",
            f"{timed.seconds / 60:.2f}",
            *(f"{score:.2f}" for score in scores),
        )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

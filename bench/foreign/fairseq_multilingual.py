"""fairseq's task for many languages, which puts a language's token before the text."""

import shutil
from pathlib import Path

from foreign.fairseq import fairseq, fit, judge
from foreign.task import LANGUAGES, SEGMENTER, Task, Verdict

FIXED_DICTIONARY = "model_dict.128k.txt"  # as M2M-100 calls its own

# The form of the text, and the options.
VARIANTS = {
    "fairseq-m2m": (
        "pieces",
        "--share-all-embeddings --encoder-normalize-before --decoder-normalize-before",
    ),
    "fairseq-multilingual": ("words", "--share-all-embeddings"),
}

# Where the languages' tokens go: as fairseq is told, and as attend is.
TOKENS = {
    "fairseq-m2m": (
        f"--encoder-langtok src --decoder-langtok --fixed-dictionary {{}}/{FIXED_DICTIONARY}",
        "--tag __en__ --prefix __de__",
    ),
    # The pairs alone would give neither this order nor French.
    "fairseq-multilingual": ("--encoder-langtok tgt --langs uc,en,fr,de", "--tag __de__"),
}

# English has two targets, so that only the token can decide between them.
PAIRS = "en-de", "en-uc", "de-en"


def task_options(name: str, folder: Path) -> list[str]:
    tokens = TOKENS[name][0].format(folder).split()
    return ["--task", "translation_multi_simple_epoch", "--lang-pairs", ",".join(PAIRS), *tokens]


def binarize(task: Task, form: str, data: Path) -> Path:
    """Returns the one dictionary of all languages."""
    data.mkdir()
    texts = (task.file("train", form, language).read_text() for language in LANGUAGES)
    (data / "all").write_text("".join(texts))
    counted = "--trainpref", data / "all", "--only-source", "--dict-only"
    fairseq("preprocess", *counted, "--nwordssrc", 2 * task.pieces, "--destdir", data)
    for source, target in (pair.split("-") for pair in PAIRS):
        fairseq(
            *("preprocess", "--destdir", data, "--source-lang", source, "--target-lang", target),
            *("--srcdict", data / "dict.txt", "--tgtdict", data / "dict.txt"),
            *(f"--{part}pref={task.texts / part}.{form}" for part in ("train", "test")),
        )
    return data / "dict.txt"


def write_fixed_dictionary(dictionary: Path, out: Path) -> None:
    """As M2M-100's: the pieces, the languages, and filler up to a multiple of eight rows."""
    lines = [line for line in dictionary.read_text().splitlines() if "madeupword" not in line]
    lines += [f"__{language}__ 1" for language in sorted(LANGUAGES)]
    lines.append("madeupwordforbt 1")
    rows = len(lines) + 4  # with fairseq's own four
    lines += [f"madeupword{number:04} 0" for number in range(8 - rows % 8)]
    out.write_text("".join(f"{line}\n" for line in lines))


def train(name: str, task: Task, folder: Path) -> None:
    form, options = VARIANTS[name]
    dictionary = binarize(task, form, folder / "data")
    if form == "pieces":
        write_fixed_dictionary(dictionary, folder / FIXED_DICTIONARY)
        shutil.copy(task.texts / SEGMENTER, folder)
    else:
        for language in LANGUAGES:
            shutil.copy(dictionary, folder / f"dict.{language}.txt")
    # This task fails if it loads one set twice.
    recipe = "--max-update", len(PAIRS) * task.updates, "--valid-subset", "test"
    fit(task, folder, *recipe, *task_options(name, folder), *options.split())


def judge_own(name: str, task: Task, folder: Path) -> Verdict:
    return judge(folder, *task_options(name, folder), for_attend=TOKENS[name][1].split())

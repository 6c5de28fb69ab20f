"""Marian, from its makers' wheel."""

from collections import Counter
from pathlib import Path

from common import ENVS, run
from trainers.marian import MAIN, SSRU

from foreign.task import Task, Verdict

# The form of the text, and the options.
VARIANTS = {
    "marian-tied": ("raw", "--tied-embeddings-all"),
    "marian-untied": ("words", "--transformer-ffn-activation gelu"),
    "marian-tied-target": ("words", "--tied-embeddings --transformer-ffn-activation relu"),
    "marian-pre-norm": (
        "raw",
        "--tied-embeddings-src --transformer-preprocess n --transformer-postprocess da "
        "--transformer-postprocess-top n",
    ),
    "marian-wide-decoder": ("raw", "--tied-embeddings --transformer-decoder-dim-ffn {wide}"),
    "marian-ssru": ("raw", f"--tied-embeddings-all --transformer-ffn-activation relu {SSRU}"),
}

RECIPE = """
    --type transformer --enc-depth 2 --dec-depth 2 --transformer-heads 2 --label-smoothing 0.1
    --cost-type ce-mean-words --lr-warmup 100 --lr-decay-inv-sqrt 100
    --optimizer-params 0.9 0.98 1e-9 --mini-batch-words 1200 --maxi-batch 100 --max-length 100
    --seed 1 --overwrite
"""


def marian(*arguments: object) -> str:
    program = ENVS / "marian" / "bin" / "python", "-c", MAIN
    return run(*program, *arguments, "--cpu-threads", 1, "--workspace", 1000).stdout


def write_vocabulary(text: Path, size: int, out: Path) -> None:
    """As marian-vocab does, which the wheel lacks."""
    frequent = [word for word, _ in Counter(text.read_text().split()).most_common(size - 2)]
    quoted = ("'" + word.replace("'", "''") + "'" for word in ["</s>", "<unk>", *frequent])
    out.write_text("".join(f"{word}: {number}\n" for number, word in enumerate(quoted)))


def vocabulary_files(name: str, folder: Path) -> list[Path]:
    form, options = VARIANTS[name]
    if "--tied-embeddings-all" in options or "--tied-embeddings-src" in options:
        return [folder / "vocab.spm"] * 2
    return [folder / f"vocab.{side}.{'spm' if form == 'raw' else 'yml'}" for side in ("en", "de")]


def train(name: str, task: Task, folder: Path) -> None:
    form, options = VARIANTS[name]
    options = options.format(wide=3 * task.d_model)
    texts, vocabularies = task.files("train", form), vocabulary_files(name, folder)
    if form == "raw":
        is_shared = vocabularies[0] == vocabularies[1]
        source_pieces = task.pieces if is_shared else task.pieces * 3 // 4
        options += f" --dim-vocabs {source_pieces} {task.pieces}"
        # The table of the usual rule would be most of a fixture.
        options += " --sentencepiece-options=--normalization_rule_name=identity"
    else:
        for text, vocabulary in zip(texts, vocabularies, strict=True):
            write_vocabulary(text, task.pieces, vocabulary)
    command = [
        *("train", "--relative-paths", "--train-sets", *texts),
        *("--vocabs", *vocabularies, "--tempdir", folder),
        *("--dim-emb", task.d_model, "--transformer-dim-ffn", 2 * task.d_model),
        *RECIPE.split(),
        *options.split(),
    ]
    npz = folder / "model.npz"
    marian(*command, "--model", npz, "--learn-rate", 0.004, "--after", f"{task.updates}u")
    if SSRU in options:  # the same weights as a .bin, since the wheel lacks marian-conv
        unchanged = "--pretrained-model", npz, "--learn-rate", 0, "--after", "1u"
        marian(*command, "--model", folder / "model.bin", *unchanged)


def judge(model: Path, vocabularies: list[Path], texts: list[Path]) -> Verdict:
    files = "--model", model, "--vocabs", *vocabularies
    scores = marian("score", *files, "--train-sets", *texts, "--word-scores")
    greedy = marian(
        *("decode", "--models", *files[1:], "--input", texts[0], "--beam-size", 1, "--allow-unk"),
        *("--max-length-factor", 2, "--mini-batch", 1),  # the limit goes by a batch's longest
    )
    rows = (line.partition("WordScores=")[2].split() for line in scores.splitlines())
    return Verdict([[float(value) for value in row] for row in rows], greedy.splitlines(), (2, 2))


def judge_own(name: str, task: Task, folder: Path) -> Verdict:
    texts = task.files("test", VARIANTS[name][0])
    return judge(folder / "model.npz", vocabulary_files(name, folder), texts)

"""fairseq."""

import math
import re
import shutil
from pathlib import Path

from common import run
from trainers.fairseq import BIN

from foreign.task import Task, Verdict

# The form of the text, and the options.
VARIANTS = {
    "fairseq-tied": (
        "words",
        "--share-all-embeddings --encoder-normalize-before --decoder-normalize-before "
        "--activation-fn gelu --encoder-learned-pos --decoder-learned-pos "
        "--max-source-positions 100 --max-target-positions 100",
    ),
    "fairseq-untied": ("words", ""),
}

RECIPE = """
    --arch transformer --dropout 0 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --optimizer adam --adam-betas (0.9,0.98) --lr 0.004 --lr-scheduler inverse_sqrt
    --warmup-updates 100 --max-tokens 1500 --cpu --num-workers 0 --disable-validation
    --valid-subset train --no-epoch-checkpoints
"""


def fairseq(command: str, *arguments: object) -> str:
    environment = {"OMP_NUM_THREADS": "1", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    languages = "--source-lang", "en", "--target-lang", "de"
    return run(BIN / f"fairseq-{command}", *arguments, *languages, env=environment).stdout


def train(name: str, task: Task, folder: Path) -> None:
    options = VARIANTS[name][1].split()
    data = folder / "data"
    fairseq(
        *("preprocess", "--destdir", data, "--nwordssrc", task.pieces, "--nwordstgt", task.pieces),
        *("--trainpref", task.texts / "train.words", "--testpref", task.texts / "test.words"),
        *(["--joined-dictionary"] if "--share-all-embeddings" in options else []),
    )
    sizes = {
        "layers": 2,
        "embed-dim": task.d_model,
        "ffn-embed-dim": 2 * task.d_model,
        "attention-heads": 2,
    }
    fairseq(
        *("train", data, "--save-dir", folder, "--max-update", task.updates),
        *(f"--{stack}-{key}={sizes[key]}" for stack in ("encoder", "decoder") for key in sizes),
        *RECIPE.split(),
        *options,
    )
    for dictionary in data.glob("dict.*.txt"):
        shutil.copy(dictionary, folder)


def judge_own(name: str, task: Task, folder: Path) -> Verdict:
    def generate(kind: str, *options: object) -> list[str]:
        """The last column of each line of that kind, in the order of the text."""
        model = "--path", folder / "checkpoint_last.pt", "--cpu", "--num-workers", 0
        output = fairseq("generate", folder / "data", *model, *options)
        found = re.findall(rf"^{kind}-(\d+)\t(?:.*\t)?(.*)", output, re.M)
        return [text for _, text in sorted(found, key=lambda line: int(line[0]))]

    bits = generate("P", "--score-reference")
    return Verdict(
        [[float(value) * math.log(2) for value in row.split()] for row in bits],
        generate("H", "--beam", 1, "--max-len-a", 0, "--max-len-b", 60),
        (0, 60),
    )

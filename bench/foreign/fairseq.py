"""fairseq."""

import math
import re
import shutil
from collections.abc import Sequence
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
    "fairseq-wmt19": (
        "words",
        "--arch transformer_wmt_en_de_big --share-decoder-input-output-embed "
        "--encoder-ffn-embed-dim {wide}",
    ),
    "fairseq-omegaconf": ("words", ""),
}

RECIPE = """
    --arch transformer --dropout 0 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --optimizer adam --adam-betas (0.9,0.98) --lr 0.004 --lr-scheduler inverse_sqrt
    --warmup-updates 100 --max-tokens 1500 --cpu --num-workers 0 --disable-validation
    --valid-subset train --no-epoch-checkpoints --no-save-optimizer-state
"""

ENVIRONMENT = {"OMP_NUM_THREADS": "1", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
DIRECTION = "--source-lang", "en", "--target-lang", "de"


def fairseq(command: str, *arguments: object) -> str:
    return run(BIN / f"fairseq-{command}", *arguments, env=ENVIRONMENT).stdout


def fit(task: Task, folder: Path, *options: object) -> None:
    """Trains on folder/data."""
    sizes = {
        "layers": 2,
        "embed-dim": task.d_model,
        "ffn-embed-dim": 2 * task.d_model,
        "attention-heads": 2,
    }
    fairseq(
        *("train", folder / "data", "--save-dir", folder),
        *(f"--{stack}-{key}={sizes[key]}" for stack in ("encoder", "decoder") for key in sizes),
        *RECIPE.split(),
        *options,
    )


def train(name: str, task: Task, folder: Path) -> None:
    options = VARIANTS[name][1].format(wide=4 * task.d_model).split()
    data = folder / "data"
    fairseq(
        *("preprocess", "--destdir", data, "--nwordssrc", task.pieces, "--nwordstgt", task.pieces),
        *("--trainpref", task.texts / "train.words", "--testpref", task.texts / "test.words"),
        *(["--joined-dictionary"] if "--share-all-embeddings" in options else []),
        *DIRECTION,
    )
    fit(task, folder, "--max-update", task.updates, *DIRECTION, *options)
    for dictionary in data.glob("dict.*.txt"):
        shutil.copy(dictionary, folder)
    if name == "fairseq-omegaconf":
        # Without -I, this file would be imported in the place of fairseq.
        script = "-I", Path(__file__).with_name("save_as_omegaconf.py")
        run(BIN / "python", *script, folder / "checkpoint_last.pt", env=ENVIRONMENT)


def judge(folder: Path, *task_options: object, for_attend: Sequence[str] = ()) -> Verdict:
    def generate(kind: str, *options: object) -> list[str]:
        """The last column of each line of that kind, in the order of the text."""
        model = "--path", folder / "checkpoint_last.pt", "--cpu", "--num-workers", 0
        output = fairseq("generate", folder / "data", *model, *DIRECTION, *task_options, *options)
        found = re.findall(rf"^{kind}-(\d+)\t(?:.*\t)?(.*)", output, re.M)
        return [text for _, text in sorted(found, key=lambda line: int(line[0]))]

    bits = generate("P", "--score-reference")
    return Verdict(
        [[float(value) * math.log(2) for value in row.split()] for row in bits],
        generate("H", "--beam", 1, "--max-len-a", 0, "--max-len-b", 60),
        (0, 60),
        list(for_attend),
    )


def judge_own(name: str, task: Task, folder: Path) -> Verdict:
    return judge(folder)

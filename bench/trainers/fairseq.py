"""fairseq."""

import json
import re
import shutil
from pathlib import Path

from common import ENVS

from trainers.processes import Command, complete, peer_command, torch_workers
from trainers.task import peer_words
from trainers.trainer import Layout, Trainer, Update

BIN = ENVS / "fairseq" / "bin"
LANGUAGES = ("--source-lang", "source", "--target-lang", "target")

# It loads a validation set even if it never validates.
RECIPE = """
    --arch transformer --share-all-embeddings --dropout 0.1
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --optimizer adam --adam-betas (0.9,0.98) --adam-eps 1e-9
    --cpu --disable-validation --valid-subset train --log-format json
"""

TUNING = """
    --num-workers 0 --required-batch-size-multiple 1
    --distributed-backend gloo --ddp-backend legacy_ddp
"""


def binarize(data: Path, vocabulary_size: int, *inputs: object) -> None:
    dictionary = data / "words.txt"
    dictionary.write_text("".join(f"{word} 1\n" for word in peer_words(vocabulary_size)))
    options = ("--srcdict", dictionary, "--joined-dictionary", "--destdir", data)
    complete([peer_command(BIN / "fairseq-preprocess", *LANGUAGES, *options, *inputs)], data)


def binarize_source(data: Path, vocabulary_size: int, prefix: Path) -> None:
    """PREFIX.source, as the set to translate."""
    binarize(data, vocabulary_size, "--only-source", "--testpref", prefix)
    shutil.copy(data / "dict.source.txt", data / "dict.target.txt")


class Fairseq(Trainer):
    name = "fairseq"

    def prepare(self, data: Path) -> None:
        binarize(data, self.task.vocabulary_size, "--trainpref", self.task.texts[0].with_suffix(""))

    def words(self, workers: int, out: Path) -> list[object]:
        """The command, but for the batch size and the learning rate."""
        shape = self.task.shape
        sizes = {
            "layers": shape.layers,
            "embed-dim": shape.d_model,
            "ffn-embed-dim": shape.d_ff,
            "attention-heads": shape.heads,
        }
        return [
            *(BIN / "fairseq-train", self.data, "--save-dir", out, *LANGUAGES),
            *(f"--{stack}-{key}={sizes[key]}" for stack in ("encoder", "decoder") for key in sizes),
            *RECIPE.split(),
            *TUNING.split(),
            *("--distributed-world-size", workers),
        ]

    def commands(self, layout: Layout, out: Path) -> list[Command]:
        return torch_workers(
            layout.workers,
            *self.words(layout.workers, out),
            *("--lr", 1e-5, "--no-save", "--log-interval", 1, "--update-freq", layout.accumulate),
            *("--max-tokens", layout.batch_tokens(self.task.fill)),
        )

    def updates(self, outputs: list[str], layout: Layout, out: Path) -> list[Update]:
        # A "word" is a real target token. The first report has no speed.
        lines = map(json.loads, re.findall(r"train_inner\W.*?({.*})", outputs[0]))
        return [
            Update(float(line["wpb"]), float(line["wpb"]) / (float(line["wps"]) or 1))
            for line in lines
        ]

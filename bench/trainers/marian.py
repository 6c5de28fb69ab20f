"""Marian, from its Python wheel. Its workers are threads, each with a copy of the model."""

import re
from pathlib import Path

from trainers.processes import CORES, Command, peer_command
from trainers.task import UPDATE_TOKENS, peer_words
from trainers.trainer import Layout, Trainer, Update

MAIN = "import sys, _pymarian; sys.exit(_pymarian.main(sys.argv[1:]))"

WORKSPACE_MEGABYTES = 12_000  # so that it never has to grow; only what is used is resident

RECIPE = """
    --type transformer --tied-embeddings-all --transformer-ffn-activation relu
    --transformer-dropout 0.1 --label-smoothing 0.1 --cost-type ce-sum --max-length 251
    --optimizer adam --optimizer-params 0.9 0.98 1e-9 --learn-rate 1e-5 --sync-sgd
    --seed 1 --disp-freq 1
"""

SSRU = "--transformer-decoder-autoreg rnn --dec-cell ssru"

TUNING = "--clip-norm 0 --shuffle-in-ram --maxi-batch 1000 --data-threads 1"


class Marian(Trainer):
    name = "marian"
    worker_counts = [CORES]  # its MKL has no threads, so one worker would use one core

    def prepare(self, data: Path) -> None:
        words = ["</s>", "<unk>", *peer_words(self.task.vocabulary_size, specials=2)]
        (data / "words.txt").write_text("".join(f"{word}\n" for word in words))

    def commands(self, layout: Layout, out: Path) -> list[Command]:
        shape, vocabulary = self.task.shape, self.data / "words.txt"
        command = peer_command(
            *(self.python, "-c", MAIN, "train", "--model", out / "model.npz"),
            *("--train-sets", *self.task.texts, "--vocabs", vocabulary, vocabulary),
            *("--enc-depth", shape.layers, "--dec-depth", self.task.decoder_layers),
            *("--dim-emb", shape.d_model, *(SSRU.split() if self.task.is_student else ())),
            *("--transformer-dim-ffn", shape.d_ff, "--transformer-heads", shape.heads),
            *RECIPE.split(),
            *TUNING.split(),
            *("--workspace", WORKSPACE_MEGABYTES // layout.workers),
            *("--cpu-threads", layout.workers, "--optimizer-delay", layout.accumulate),
            *("--mini-batch-words", UPDATE_TOKENS),  # of the source, over all workers and batches
        )
        return [command]

    def updates(self, outputs: list[str], layout: Layout, out: Path) -> list[Update]:
        # "Cost 9.1 * labels @ ... : Time 1.23s : speed words/s", where both are real target tokens.
        lines = re.findall(r"\* ([\d,]+) @.* ([\d.]+) words/s", outputs[0])
        sizes_and_speeds = ((int(size.replace(",", "")), float(speed)) for size, speed in lines)
        return [Update(tokens, tokens / speed) for tokens, speed in sizes_and_speeds]

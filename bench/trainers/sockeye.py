"""Sockeye 3."""

import json
from pathlib import Path

from trainers.processes import Command, complete, peer_command, torch_workers
from trainers.task import peer_words
from trainers.trainer import Layout, Trainer

SPECIALS = ["<pad>", "<unk>", "<s>", "</s>"]

# Its dropout of sub-layer outputs covers the embeddings too.
RECIPE = """
    --transformer-preprocess= --transformer-postprocess drn --weight-tying-type src_trg_softmax
    --transformer-dropout-prepost 0.1 --transformer-dropout-attention 0 --transformer-dropout-act 0
    --label-smoothing 0.1 --optimizer adam --optimizer-betas 0.9:0.98 --optimizer-eps 1e-9
    --initial-learning-rate 1e-5 --use-cpu --max-updates 100000 --decode-and-evaluate 0
"""

# Batches of real target tokens, with as little padding as it allows.
BUCKETS = "--shared-vocab --max-seq-len 250 --bucket-width 1"
TUNING = "--batch-type word --batch-sentences-multiple-of 1"


class Sockeye(Trainer):
    name = "sockeye"

    def prepare(self, data: Path) -> None:
        words = SPECIALS + peer_words(self.task.vocabulary_size)
        vocabulary = data / "words.json"
        vocabulary.write_text(json.dumps({word: index for index, word in enumerate(words)}))
        source, target = self.task.texts
        command = peer_command(
            *(self.python, "-m", "sockeye.prepare_data", "--source", source, "--target", target),
            *("--source-vocab", vocabulary, "--target-vocab", vocabulary, *BUCKETS.split()),
            *("--output", data / "prepared"),
        )
        complete([command], data)
        # It traces the model on a validation batch.
        (data / "valid").write_text("300 301 302 303\n" * 8)

    def commands(self, layout: Layout, out: Path) -> list[Command]:
        shape, valid = self.task.shape, self.data / "valid"
        return torch_workers(
            layout.workers,
            *(self.python, "-m", "trainers.drivers.sockeye_train", "--output", out / "model"),
            *("--prepared-data", self.data / "prepared"),
            *("--validation-source", valid, "--validation-target", valid),
            *("--num-layers", shape.layers, "--transformer-model-size", shape.d_model),
            *("--transformer-feed-forward-num-hidden", shape.d_ff),
            *("--transformer-attention-heads", shape.heads),
            *f"{RECIPE} {BUCKETS} {TUNING}".split(),
            *("--batch-size", layout.batch_tokens(), "--update-interval", layout.accumulate),
            *(["--dist"] if layout.workers > 1 else []),
        )

"""attend itself, as found on PATH."""

import json
from pathlib import Path

from trainers.processes import Command
from trainers.task import UPDATE_TOKENS
from trainers.trainer import Layout, Trainer, Update

RECIPE = """
    train.steps=100000 train.log_every=1 train.valid_every=0 train.device=cpu train.precision=fp32
    comm.shard_optimizer=true checkpoint.every_steps=0 checkpoint.every_epochs=0
"""


class Attend(Trainer):
    name = "attend"
    accumulates = False  # it chooses its own micro-batches

    def set_up(self) -> None:
        pass

    def model(self) -> list[str]:
        """The student is trained by the recipe of tiny, as Marian is."""
        if not self.task.is_student:
            return [self.task.name]
        shape = self.task.shape
        return [
            *("tiny", "model.decoder_kind=ssru", f"model.encoder_layers={shape.layers}"),
            *(f"model.decoder_layers={self.task.decoder_layers}", f"model.heads={shape.heads}"),
            *(f"model.d_model={shape.d_model}", f"model.d_ff={shape.d_ff}"),
        ]

    def commands(self, layout: Layout, out: Path) -> list[Command]:
        words = (
            *("attend", "train", *self.model(), "--data", self.task.data, "--out", out / "run"),
            *("--workers", layout.workers, f"train.batch_tokens={UPDATE_TOKENS}", *RECIPE.split()),
        )
        # Open MPI cannot remove its files when it is killed.
        return [Command(words, {"TMPDIR": str(out), "OMPI_MCA_btl_sm_backing_directory": str(out)})]

    def updates(self, outputs: list[str], layout: Layout, out: Path) -> list[Update]:
        metrics = out / "run" / "metrics.jsonl"
        whole_lines = metrics.read_text().split("\n")[:-1] if metrics.exists() else []
        return [
            Update(line["target_tokens"], line["target_tokens"] / line["tokens_per_second"])
            for line in map(json.loads, whole_lines)
            if line["kind"] == "train"
        ]

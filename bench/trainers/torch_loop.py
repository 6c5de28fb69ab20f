"""A plain PyTorch training loop under torch.compile: drivers/torch_train.py."""

from pathlib import Path

from trainers.processes import Command, torch_workers
from trainers.trainer import Layout, Trainer


class TorchLoop(Trainer):
    name = "torch"

    def commands(self, layout: Layout, out: Path) -> list[Command]:
        return torch_workers(
            layout.workers,
            *(self.python, "-m", "trainers.drivers.torch_train", self.task.name, *self.task.texts),
            *("--vocabulary-size", self.task.vocabulary_size),
            *("--batch-tokens", layout.batch_tokens(), "--accumulate", layout.accumulate),
            CXX=str(self.python.with_name("g++")),
            TORCHINDUCTOR_CACHE_DIR=str(self.data),
            TORCHINDUCTOR_COMPILE_THREADS="1",  # or a pool of compilers counts in its memory
        )

"""sockeye-train, with a report of real target tokens: its own counts the source and its padding."""

from typing import Any

from sockeye import constants, train
from sockeye.training import EarlyStoppingTrainer

from trainers.drivers.clock import Clock

clock, tokens = Clock(), 0
step = EarlyStoppingTrainer._step


def counted_step(trainer: Any, batch: Any) -> bool:
    global tokens
    tokens += int(batch.labels[constants.TARGET_LABEL_NAME].ne(constants.PAD_ID).sum())
    updated: bool = step(trainer, batch)
    if updated:
        clock.report(tokens)
        tokens = 0
    return updated


EarlyStoppingTrainer._step = counted_step
train.main()

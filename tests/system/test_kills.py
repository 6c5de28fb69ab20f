"""SIGKILL, ATTEND_KILLS times, to a run with every option that keeps state. Nothing may change."""

import contextlib
import os
import random
import re
import shlex
import signal
import time

import pytest
from conftest import attend
from runs import (
    fault,
    inspect,
    metrics,
    ranks_of,
    saved_steps,
    status,
    train,
    training,
    wait_until,
    weights_hash,
)

pytestmark = [pytest.mark.slow, pytest.mark.alone]
RANKS = 2
# The periods share no factor, so that saves, reports and validations fall in every order.
STATEFUL = shlex.split("""
    train.optimizer=muon train.moving_average=0.9 train.valid_moving_average=true
    train.weight_decay=0.01 train.clip_norm=1 train.consistency=1 model.attention_dropout=0.1
    train.both_directions_epochs=2 train.group_by_length=true train.corpus_weights=1.5
    train.batch_tokens=200 comm.shard_optimizer=true comm.wire=bf16 train.patience=1000000
    train.log_every=3 train.valid_every=7 train.valid_beam=0 checkpoint.every_steps=5
    checkpoint.keep=2 checkpoint.keep_best=2 checkpoint.every_minutes=0.001
""")
OF_THE_PROCESS = re.compile(
    "tokens_per_second|.*_share|peak_memory_bytes|seconds_left|resumed_after"
)
TRAINS = "micro-batches of at most"


def is_saving(run):
    newest = max(saved_steps(run), default=0)
    return any(int(path.name[6:14]) > newest for path in (run / "checkpoints").glob(".step-*/"))


def freeze_in_a_save(run, pids):
    while True:
        wait_until(lambda: is_saving(run))
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        if is_saving(run):
            return
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


class Attempts:
    """Follows the launcher's messages, from one restart to the next."""

    def __init__(self, log):
        self.log, self.text = log, ""

    def wait_for(self, words):
        def has_come():
            self.text += self.log.read()
            return words in self.text

        wait_until(has_come)

    def end(self):
        self.wait_for("Restart ")
        ended, self.text = self.text.split("Restart ", 1)
        return ended


def outcome(run):
    averages = {"last": ["--last", 2], "best": ["--best", 2], "moving": ["--moving-average"]}
    for name, flags in averages.items():
        attend("average", run, *flags, "--out", run / name)
    lines = metrics(run) + metrics(run, "valid")
    return {
        "weights": inspect(run, "--verify")["weights_hash"],
        "averages": [weights_hash(run / name) for name in averages],
        "metrics": [
            {name: value for name, value in line.items() if not OF_THE_PROCESS.fullmatch(name)}
            for line in lines
        ],
    }


def test_kills_change_nothing(data, tmp_path):
    """Of every five, one falls while the run resumes, and one inside a save."""
    kills, generator = int(os.environ.get("ATTEND_KILLS", 10)), random.Random(1)
    run = tmp_path / "run"
    endless = [*STATEFUL, "train.steps=10000000", "--max-restarts", str(kills)]
    # mpirun would wait for a second before it kills the other rank.
    slow = fault("slow-disk", -1, seconds=0.03) | {"PRTE_MCA_odls_base_sigkill_timeout": "0"}
    with training(data, run, *endless, ranks=RANKS, env=slow) as process, process.log.open() as log:
        attempts, newest = Attempts(log), []
        for kill in range(kills):
            is_early = kill % 5 == 2
            attempts.wait_for("Training " if is_early else TRAINS)
            pids = set(ranks_of(run).values())
            time.sleep(generator.uniform(0, 0.05 if is_early else 0.2))
            if kill % 5 == 4:
                freeze_in_a_save(run, pids)
            os.kill(generator.choice(sorted(pids)), signal.SIGKILL)
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)
            text = attempts.end()
            assert "DAMAGED" not in text
            resumed = [int(step) for step in re.findall(r"Resuming after step (\d+)", text)]
            assert resumed == newest or (is_early and not resumed), text
            wait_until(lambda pids=pids: not pids & set(ranks_of(run).values()))
            newest = saved_steps(run)[-1:]
        attempts.wait_for(TRAINS)
        process.send_signal(signal.SIGUSR1)
        assert process.wait(60) == 75

    assert newest, "no kill came after a checkpoint"
    end = status(run)["step"] + 11
    for folder in run, tmp_path / "unbroken":
        train(data, folder, *STATEFUL, f"train.steps={end}", ranks=RANKS)
    print(f"{kills} kills in {end} steps")
    assert outcome(run) == outcome(tmp_path / "unbroken")

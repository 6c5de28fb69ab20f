"""Runs commands on the simulated GPU. `attend` without it is the CPU build."""

import json
import os
import subprocess

from conftest import ROOT

# Of a model that the simulator computes in well under a second a step.
VERY_SMALL = [
    "model.encoder_layers=1",
    "model.decoder_layers=2",
    "model.d_model=32",
    "model.d_ff=64",
    "model.heads=2",
    "train.batch_tokens=500",
    "train.log_every=1",
    "train.valid_every=0",
    "comm.bucket_megabytes=0.03",
    "checkpoint.every_epochs=0",
]


def build_of(cuda):
    return ROOT / "build" / f"cuda{cuda}"


def simulate(*arguments, status=0, env=None):
    """The options of ./run simulate, and then the command. A status of None allows any."""
    result = subprocess.run(
        [ROOT / "run", "simulate", *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
        env=os.environ | {"ATTEND_FLAVOR": "cuda"} | (env or {}),
    )
    assert status in (None, result.returncode), result.stdout[-3000:] + result.stderr[-3000:]
    return result


def reported_steps(folder, rank=0):
    """What --report counted between each launch of the --step-at kernel and the next."""
    return json.loads((folder / f"rank-{rank}.json").read_text())[1:-1]


def replayed_steps(folder, rank=0):
    """Those that replayed graphs and recorded none. There must be some."""
    steps = reported_steps(folder, rank)
    replayed = [step for step in steps if step["graphs_replayed"] and not step["graphs_recorded"]]
    assert replayed
    return replayed

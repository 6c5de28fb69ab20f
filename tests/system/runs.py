"""Short training runs of a very small model, and what they leave behind."""

import contextlib
import json
import math
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import attend

SMALL = [
    "model.encoder_layers=1",
    "model.decoder_layers=2",
    "model.d_model=32",
    "model.d_ff=48",
    "train.batch_tokens=600",
    "train.log_every=1",
    "train.valid_every=0",
    "train.threads=1",
    "train.device=cpu",
    "comm.bucket_megabytes=0.03",
    "checkpoint.every_epochs=0",
]


# For attend distil.
STUDENT = [
    "model.encoder_layers=1",
    "model.d_model=64",
    "model.d_ff=64",
    "train.steps=6",
    "train.batch_tokens=600",
    "train.log_every=1",
    "train.threads=1",
    "train.device=cpu",
    "train.precision=fp32",
    "train.tune_length_penalty=false",
]


def mpirun(ranks):
    return [shutil.which("mpirun"), "--oversubscribe", "-np", str(ranks)]


def train_arguments(data, run, *settings):
    return ["train", "tiny", "--data", str(data), "--out", str(run), *SMALL, *settings]


def fine_tune(model, data, run, *settings, ranks=1):
    """In the model's own shape."""
    others = [setting for setting in SMALL if not setting.startswith("model.")]
    folders = "--init", model, "--data", data, "--out", run
    return attend("train", "tiny", *folders, *others, *settings, "--workers", ranks)


def train(data, run, *settings, ranks=1, **options):
    return attend(*train_arguments(data, run, *settings), "--workers", ranks, **options)


def metrics(run, kind="train"):
    lines = (run / "metrics.jsonl").read_text().splitlines(keepends=True)
    whole = [json.loads(line) for line in lines if line.endswith("\n")]
    return [line for line in whole if line["kind"] == kind]


def column(run, name):
    return [line[name] for line in metrics(run)]


def resumes(run):
    """The steps after which it was resumed. A run that began anew could end in the same bits."""
    return [line["resumed_after"] for line in metrics(run) if "resumed_after" in line]


def status(run):
    return json.loads((run / "status.json").read_text())


def inspect(path, *flags):
    return json.loads(attend("inspect", path, "--json", *flags).stdout)


def weights_hash(path):
    return inspect(path)["weights_hash"]


def validation_log_probabilities(model, data):
    """Of each target token, by translate and in fp32."""
    texts = "--input", data / "valid.source.txt", "--score", data / "valid.target.txt"
    rows = attend("translate", model, *texts, "--by-token", "--device", "cpu").stdout
    return [float(value) for row in rows.splitlines() for value in row.split("\t")[3].split()]


def stored_tensors(folder):
    """Those of an fp32 model.safetensors."""
    content = (folder / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name: np.frombuffer(content[start:][slice(*entry["data_offsets"])], "f4").reshape(
            entry["shape"]
        )
        for name, entry in json.loads(content[8:start]).items()
        if name != "__metadata__"
    }


def checkpoint(run, step):
    return run / "checkpoints" / f"step-{step:08}"


def saved_steps(run):
    return sorted(int(path.name[5:]) for path in (run / "checkpoints").glob("step-" + "[0-9]" * 8))


def last_step(run):
    return max(column(run, "step"), default=0) if (run / "metrics.jsonl").exists() else 0


def wait_until(condition, seconds=120, pause=0.01):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result


def fault(kind, rank, first=1, last=10**9, seconds=0):
    """The environment for one of the faults of tests/faults/faults.cpp."""
    return {
        "LD_PRELOAD": str(Path(shutil.which("attend")).with_name("libfaults.so")),
        "ATTEND_FAULT": f"{kind} {rank} {first} {last}",
        "ATTEND_FAULT_SECONDS": str(seconds),
    }


@contextlib.contextmanager
def training(data, run, *settings, ranks=2, env=None):
    """A run in the background. Its messages go to the file `process.log`."""
    log = run.with_suffix(".log")
    command = ["attend", *train_arguments(data, run, *settings), "--workers", str(ranks)]
    with log.open("a") as file:
        process = subprocess.Popen(
            command,
            stderr=file,
            env={**os.environ, **(env or {})},
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # even under nohup
        )
    process.log = log
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in tasks for child in file.read_text().split()]


def ranks_of(run):
    """The process id of each live rank that trains in this folder."""
    ranks, names = {}, {bytes(run), b"--out=" + bytes(run)}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            arguments = (process / "cmdline").read_bytes().split(b"\0")
            if arguments[0].endswith(b"attend") and names & set(arguments):
                for variable in (process / "environ").read_bytes().split(b"\0"):
                    if variable.startswith(b"PMIX_RANK="):
                        ranks[int(variable[10:])] = int(process.name)
    return ranks


def assert_same_training(run, reference, loss=1e-4):
    """Equal up to rounding. Adam hides a wrong scale from the loss, hence the norms."""
    assert column(run, "step") == column(reference, "step")
    assert column(run, "target_tokens") == column(reference, "target_tokens")
    assert all(math.isfinite(value) for value in column(run, "loss") + column(run, "grad_norm"))
    assert column(run, "loss") == pytest.approx(column(reference, "loss"), abs=loss, rel=0)
    norms, reference_norms = column(run, "grad_norm"), column(reference, "grad_norm")
    assert norms[0] == pytest.approx(reference_norms[0], rel=1e-5)
    assert norms == pytest.approx(reference_norms, rel=1e-2)

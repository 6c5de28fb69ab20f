"""A run that is asked to stop saves, exits with 75, and goes on as if it had not been."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import attend, prepare_part
from runs import (
    column,
    fault,
    inspect,
    last_step,
    metrics,
    ranks_of,
    status,
    train,
    train_arguments,
    training,
    wait_until,
    weights_hash,
)

ENDLESS = ["train.steps=100000"]


@pytest.mark.parametrize(
    "ranks, whom, sent",
    [
        (1, None, signal.SIGTERM),
        (2, None, signal.SIGINT),
        (2, None, signal.SIGTERM),
        (2, None, signal.SIGHUP),
        (2, 1, signal.SIGUSR1),
    ],
)
def test_a_signal_to_the_launcher_or_to_any_rank(data, tmp_path, ranks, whom, sent):
    run = tmp_path / "run"
    with training(data, run, *ENDLESS, ranks=ranks) as process:
        wait_until(lambda: last_step(run) >= 3)
        os.kill(process.pid if whom is None else ranks_of(run)[whom], sent)
        assert process.wait(60) == 75
    stopped = inspect(run)
    assert (stopped["status"]["state"], stopped["kind"]) == ("stopped", "recovery")
    assert stopped["step"] == stopped["status"]["step"] == last_step(run)
    assert not ranks_of(run)


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in lists for child in file.read_text().split()]


@pytest.mark.slow
def test_sigterm_to_every_process_at_once(data, tmp_path):
    """The slow disk makes the save outlast the patience of an mpirun that heard the signal."""
    run = tmp_path / "run"
    with training(data, run, *ENDLESS, env=fault("slow-disk", -1, seconds=2)) as process:
        wait_until(lambda: last_step(run) >= 3)
        for pid in process.pid, *children(process.pid), *ranks_of(run).values():
            os.kill(pid, signal.SIGTERM)
        assert process.wait(60) == 75
    assert inspect(run)["step"] == last_step(run)


def command_of(kind, data, folder):
    """A command that trains for ever, and its run's folder."""
    if kind != "sweep":
        return ["attend", *train_arguments(data, folder, *ENDLESS), "--workers", kind], folder
    sweep = folder.with_suffix(".yaml")
    sweep.write_text("variations: {only: {extends: tiny}}")
    arguments = train_arguments(data, folder, *ENDLESS)[2:]
    return ["attend", "sweep", sweep, *arguments, "--workers", "2"], folder / "only"


@pytest.mark.parametrize("kind", ["1", "2", pytest.param("sweep", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_closed_pipe_then_ctrl_z_then_ctrl_c(data, tmp_path, kind):
    """As in `attend train | tee log`, where Ctrl-C ends tee first."""
    command, run = command_of(kind, data, tmp_path / "run")
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=0
    )
    try:
        process.stdout.close()
        wait_until(lambda: last_step(run) >= 30)
        os.killpg(process.pid, signal.SIGTSTP)
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        for pid in ranks_of(run).values():
            wait_until(lambda pid=pid: "\tT (stopped)" in Path(f"/proc/{pid}/status").read_text())
        suspended_at = last_step(run)
        time.sleep(0.3)
        assert last_step(run) == suspended_at
        os.killpg(process.pid, signal.SIGCONT)
        wait_until(lambda: last_step(run) > suspended_at)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 75
    finally:
        process.kill()
        process.wait()
    assert inspect(run)["step"] == last_step(run)


def test_nohup_keeps_a_run_going(data, tmp_path):
    command, run = command_of("1", data, tmp_path / "run")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["nohup", *command], **quiet) as process:
        try:
            step = wait_until(lambda: last_step(run))
            process.send_signal(signal.SIGHUP)
            wait_until(lambda: last_step(run) > step + 50 or process.poll() is not None)
            assert process.poll() is None
        finally:
            process.kill()


def test_a_signal_while_the_workers_start_is_not_lost(data, tmp_path):
    with training(data, tmp_path / "run", *ENDLESS) as process:
        wait_until(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text)
        process.terminate()
        assert process.wait(60) == 75
    assert inspect(tmp_path / "run")["step"] >= 1


@pytest.mark.slow
@pytest.mark.alone
def test_the_time_limit(data, tmp_path):
    for step in 1, 2:
        train(
            data,
            tmp_path / "a",
            "train.steps=4",
            "train.time_limit_minutes=1e-9",
            ranks=2,
            status=75,
        )
        assert (status(tmp_path / "a")["reason"], last_step(tmp_path / "a")) == ("time limit", step)
    for run in "a", "b":
        train(data, tmp_path / run, "train.steps=4", "train.time_limit_minutes=0", ranks=2)
    assert weights_hash(tmp_path / "a") == weights_hash(tmp_path / "b")


def test_a_run_that_is_told_to_end_where_it_stopped_can_be_averaged(data, tmp_path):
    train(data, tmp_path / "run", *ENDLESS, "train.time_limit_minutes=1e-9", status=75)
    train(data, tmp_path / "run", "train.steps=1")
    attend("average", tmp_path / "run", "--last", 1, "--out", tmp_path / "model")


@pytest.mark.slow
@pytest.mark.alone
def test_a_validation_that_is_cut_short_is_done_on_resuming(corpus, tmp_path):
    for language in "en", "de":  # many rounds of it
        (tmp_path / f"valid.{language}").write_text((corpus / f"valid.{language}").read_text() * 30)
        (tmp_path / f"train.{language}").write_text((corpus / f"train.{language}").read_text())
    data = prepare_part(tmp_path, tmp_path / "long", pairs=300, valid_pairs=6000)
    run, settings = (
        tmp_path / "run",
        ["train.steps=2", "train.valid_every=2", "comm.timeout_seconds=2"],
    )
    with training(data, run, *settings, "train.valid_beam=4") as process:
        wait_until(lambda: last_step(run) == 2)
        process.send_signal(signal.SIGUSR1)
        assert process.wait(60) == 75
    assert metrics(run, "valid") == []
    train(data, run, *settings, ranks=2)
    assert (column(run, "step"), [line["step"] for line in metrics(run, "valid")]) == ([1, 2], [2])
    assert status(run)["state"] == "done"

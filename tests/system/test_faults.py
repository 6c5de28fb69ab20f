"""Dead ranks, full disks and the like: the job ends with a reason, and the run is not lost."""

import os
import re
import signal
import socket
import subprocess
import time

import pytest
from conftest import attend, prepare_part
from runs import (
    assert_same_training,
    column,
    fault,
    inspect,
    last_step,
    mpirun,
    ranks_of,
    saved_steps,
    status,
    train,
    train_arguments,
    training,
    wait_until,
)

pytestmark = [pytest.mark.slow, pytest.mark.alone]
ENDLESS = ["train.steps=100000"]
TIMEOUT = 3
IMPATIENT = [f"comm.timeout_seconds={TIMEOUT}"]
HOST = socket.gethostname()


@pytest.mark.parametrize("victim", [0, 1])
@pytest.mark.parametrize("sent", [signal.SIGSTOP, signal.SIGKILL])
def test_a_frozen_or_dead_rank_ends_the_job(data, tmp_path, victim, sent):
    run = tmp_path / "run"
    with training(data, run, *ENDLESS, *IMPATIENT) as process:
        wait_until(lambda: last_step(run) >= 3)
        os.kill(ranks_of(run)[victim], sent)
        assert process.wait(TIMEOUT + 10) == 1
    message = process.log.read_text()
    assert re.search(rf"rank {victim} (with PID \d+ )?on (node )?{HOST}", message), message
    assert re.search(r"at step \d+, while training", message), message
    assert status(run)["state"] == "failed"
    assert not ranks_of(run)


def test_a_rank_that_is_alive_but_stuck_is_named(data, tmp_path):
    result = train(
        data, tmp_path, *ENDLESS, *IMPATIENT, ranks=3, env=fault("hang", 2, first=5), status=1
    )
    assert re.search(rf"rank 2 on {HOST} is stuck at step [45], while training", result.stderr)
    assert "rank 2" in status(tmp_path)["reason"]


def test_a_killed_launcher_leaves_no_worker(data, tmp_path):
    run = tmp_path / "run"
    with training(data, run, *ENDLESS):
        wait_until(lambda: last_step(run) >= 1)
        assert len(ranks_of(run)) == 2
    wait_until(lambda: not ranks_of(run), seconds=20)


def test_a_slow_save_is_not_taken_for_a_hang(data, tmp_path):
    start = time.monotonic()
    train(
        data,
        tmp_path,
        "train.steps=2",
        *IMPATIENT,
        ranks=2,
        env=fault("slow-disk", 1, seconds=TIMEOUT + 4),
    )
    assert saved_steps(tmp_path) == [2]
    assert time.monotonic() - start > TIMEOUT + 4, "the disk was not slow"


def test_training_goes_on_while_a_checkpoint_is_written(data, tmp_path):
    run, schedule = tmp_path / "run", ["checkpoint.first_step=2", "checkpoint.every_steps=100000"]
    with training(data, run, *ENDLESS, *schedule, env=fault("slow-disk", 1, seconds=3)):
        wait_until(lambda: saved_steps(run))
        assert last_step(run) > 5
    assert inspect(run, "--verify")["step"] == 2


def test_two_jobs_on_one_folder(data, tmp_path):
    run = tmp_path / "run"
    with training(data, run, *ENDLESS) as first:
        wait_until(lambda: last_step(run) >= 1)
        message = train(data, run, *ENDLESS, ranks=2, status=2).stderr
        assert f"in use by a live job (process {ranks_of(run)[0]} on {HOST})" in message
        assert first.poll() is None and status(run)["state"] == "running"


@pytest.fixture
def small_disk(tmp_path):
    """Runs a shell script that has a 4 MB file system at $0, and a training command as "$@"."""
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("mounting a file system needs root")
    disk = tmp_path / "disk"
    disk.mkdir()

    def run(script, data, *settings):
        command = ["attend", *train_arguments(data, disk / "run", *settings), "--workers", "2"]
        script = f'mount -t tmpfs -o size=4m tmpfs "$0" || exit\n{script}'
        return subprocess.run(
            ["unshare", "--mount", "sh", "-c", script, disk, *command],
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


def test_a_full_disk_leaves_earlier_checkpoints_whole(data, small_disk):
    script = """
        "$@" & job=$!
        until [ -d "$0/run/checkpoints/step-00000020" ]; do sleep 0.01; done
        head -c $(($(df -B1 --output=avail "$0" | tail -n 1) - 200000)) /dev/zero > "$0/filler"
        wait $job; echo "exit $?"
        attend inspect "$0/run" --verify
        rm "$0/filler"; "$@" train.time_limit_minutes=1e-9; echo "exit $?"
    """
    settings = [*ENDLESS, "checkpoint.every_steps=20", "checkpoint.keep=3"]
    result = small_disk(script, data, *settings)
    assert re.search(r"cannot write \S+/shard-0000\d.h5: No space left on device", result.stderr), (
        result.stderr
    )
    assert re.search(r"exit 1\n.*state failed.*verified +true\nexit 75", result.stdout, re.S), (
        result.stdout
    )
    assert "Resuming after step" in result.stderr


def test_a_folder_without_room_is_refused_before_step_1(data, small_disk):
    result = small_disk('"$@"', data, *ENDLESS, "checkpoint.every_steps=20", "checkpoint.keep=20")
    assert result.returncode == 2 and "needs room for 21" in result.stderr
    assert "step 1 " not in result.stderr


def test_a_read_only_folder(data, small_disk):
    result = small_disk('mkdir "$0/run"; mount -o remount,ro "$0"; "$@"', data, *ENDLESS)
    assert result.returncode == 1
    assert len(re.findall(r"cannot write \S+/run/\S+: Read-only file system", result.stderr)) == 1


def test_ranks_that_differ_are_refused(corpus, data, tmp_path):
    other = prepare_part(corpus, tmp_path, pairs=100, vocabulary=("--vocab", data))
    ours = train_arguments(data, tmp_path / "run")
    for theirs, difference in [
        ([*ours, "train.seed=2"], "sees train.seed = 2, but rank 0 sees train.seed = 1"),
        (train_arguments(other, tmp_path / "run"), "content_hash"),
    ]:
        result = attend(*ours, ":", "-np", 1, "attend", *theirs, prefix=mpirun(1), status=2)
        assert difference in result.stderr


def test_a_folder_that_a_rank_cannot_see_is_refused(data, tmp_path):
    theirs = train_arguments(data, tmp_path / "elsewhere")
    result = attend(
        *train_arguments(data, tmp_path / "run"),
        ":",
        "-np",
        1,
        "attend",
        *theirs,
        prefix=mpirun(1),
        status=2,
    )
    assert "rank 1" in result.stderr and "does not see the run folder" in result.stderr


@pytest.fixture(scope="module")
def undisturbed(data, tmp_path_factory):
    run = tmp_path_factory.mktemp("undisturbed")
    train(data, run, "train.steps=12", ranks=2)
    return run


def micro_batch_tokens(result):
    return int(re.search(r"micro-batches of at most (\d+)", result.stderr)[1])


def test_running_out_of_memory_on_one_rank_changes_no_step(data, undisturbed, tmp_path):
    result = train(
        data, tmp_path, "train.steps=11", ranks=2, env=fault("memory", 1, first=5, last=11)
    )
    assert "out of memory" in result.stderr and "not finite" not in result.stderr
    resumed = train(data, tmp_path, "train.steps=12", ranks=2)
    assert micro_batch_tokens(resumed) < 100 < micro_batch_tokens(result)
    assert_same_training(tmp_path, undisturbed)


def test_the_probe_fits_the_micro_batch_to_the_tightest_rank(data, undisturbed, tmp_path):
    result = train(data, tmp_path, "train.steps=12", ranks=2, env=fault("memory", 0, last=11))
    assert micro_batch_tokens(result) < 100 and "out of memory" not in result.stderr
    assert_same_training(tmp_path, undisturbed)


def test_a_nan_on_one_rank_costs_one_step(data, tmp_path):
    result = train(data, tmp_path, "train.steps=8", ranks=2, env=fault("nan", 1, first=4, last=4))
    assert "step 4: the gradient is not finite" in result.stderr
    assert [step for step, norm in enumerate(column(tmp_path, "grad_norm"), 1) if norm is None] == [
        4
    ]


def test_divergence_ends_the_run_before_good_checkpoints_are_gone(data, tmp_path):
    schedule = ["checkpoint.every_steps=2", "checkpoint.keep=2"]
    result = train(
        data, tmp_path, *ENDLESS, *schedule, ranks=2, env=fault("nan", 0, first=7), status=1
    )
    assert "diverged" in result.stderr and "diverged" in status(tmp_path)["reason"]
    assert saved_steps(tmp_path)[:2] == [4, 6]


def test_a_replica_that_drifts_is_named_and_not_saved(data, tmp_path):
    result = train(
        data,
        tmp_path,
        *ENDLESS,
        "checkpoint.every_steps=3",
        ranks=3,
        env=fault("drift", 1, first=5, last=5),
        status=1,
    )
    assert f"at step 6 the weights of rank 1 on {HOST} differ" in result.stderr
    assert saved_steps(tmp_path) == [3]


def test_restarts_are_limited(data, tmp_path):
    result = train(
        data,
        tmp_path,
        *ENDLESS,
        "--max-restarts",
        1,
        ranks=2,
        env=fault("nan", 0, first=2),
        status=1,
    )
    assert result.stderr.count("Restart") == 1 and result.stderr.count("has diverged") == 2

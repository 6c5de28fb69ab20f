"""The job scripts on real Slurm, and real MPI between two nodes: slurm/test_cluster.sh."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, attend
from runs import (
    column,
    fault,
    inspect,
    last_step,
    ranks_of,
    saved_steps,
    status,
    train_arguments,
    training,
    wait_until,
    weights_hash,
)

pytestmark = [pytest.mark.slow, pytest.mark.alone]
ENDLESS = "train.steps=10000000"
takes_minutes = pytest.mark.skipif(
    "ATTEND_REAL_TIME_LIMIT" not in os.environ, reason="takes minutes: set ATTEND_REAL_TIME_LIMIT=1"
)


class Cluster:
    def __init__(self, pid, folder):
        self.enter = [
            "nsenter",
            f"--target={pid}",
            "--net",
            "--mount",
            "--uts",
            "--pid",
            f"--wd={folder}",
        ]
        variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
        self.environment = dict(variable.split("=", 1) for variable in variables if variable)
        self.folder = folder

    def start(self, *command, env=None):
        return subprocess.Popen(
            [*self.enter, *map(str, command)],
            env={**self.environment, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *command, status=0, env=None):
        process = self.start(*command, env=env)
        output, _ = process.communicate(timeout=300)
        assert process.returncode == status, output
        return output

    def submit(self, script, *arguments, options=(), env=None):
        return self.run(
            "sbatch", "--parsable", *options, ROOT / "slurm" / script, *arguments, env=env
        ).strip()

    def train(self, data, run, *settings, options=(), env=None):
        arguments = train_arguments(data, run, *settings)[1:]
        return self.submit("train.sbatch", *arguments, options=["--nodes=2", *options], env=env)

    def job(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self.run("scontrol", "show", "job", job)))

    def wait_for_end(self, job, seconds=240):
        """The job's last state, and how often it was requeued."""
        wait_until(
            lambda: job not in self.run("squeue", "--noheader", "--format=%i").split(),
            seconds,
            pause=0.5,
        )
        return self.job(job)["JobState"], int(self.job(job)["Restarts"])

    def log(self, job):
        return (self.folder / f"slurm-{job}.out").read_text()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    command = [ROOT / "slurm" / "test_cluster.sh", folder, "sh", "-c", "echo up; exec cat"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        if process.stdout.readline() != "up\n":
            reason = process.stderr.read()
            if process.wait() == 69 and "ATTEND_REQUIRE_SLURM" not in os.environ:
                pytest.skip(reason.strip())
            pytest.fail(reason)

        def children(pid):
            return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

        [script] = children(process.pid)
        [shell] = wait_until(
            lambda: [
                pid for pid in children(script) if Path(f"/proc/{pid}/comm").read_text() == "cat\n"
            ]
        )
        yield Cluster(shell, folder)


def averaged_hash(run):
    attend("average", run, "--last", 3, "--out", run / "average")
    return weights_hash(run / "average")


def test_a_requeued_job_ends_with_the_model_of_an_unbroken_one(cluster, corpus, tmp_path):
    """The three scripts in a chain, in a folder whose name the shell must leave alone."""
    folder = tmp_path / "a $(b) 'c' *"
    data, run = folder / "data", folder / "run"
    texts = [corpus / "valid.en", corpus / "valid.de"]
    prepared = cluster.submit(
        "prepare.sbatch", "--train", *texts, "--vocab-size", 400, "--out", data
    )
    settings = ["train.steps=900", "checkpoint.every_steps=100"]
    job = cluster.train(data, run, *settings, options=[f"--dependency=afterok:{prepared}"])
    scored = cluster.submit("score.sbatch", run, 3, *texts, options=[f"--dependency=afterok:{job}"])

    stops = [0]
    for _ in range(2):
        wait_until(lambda: last_step(run) > stops[-1] + 20)
        cluster.run("scancel", "--batch", "--signal=USR1", job)
        wait_until(lambda: status(run)["state"] == "stopped")
        stops.append(status(run)["step"])
    assert cluster.wait_for_end(job) == ("COMPLETED", 2), cluster.log(job)
    assert re.findall(r"Resuming after step (\d+)", cluster.log(job)) == list(map(str, stops[1:]))
    assert "2 rank(s) on 2 host(s)" in cluster.log(job)
    assert column(run, "step") == list(range(1, 901))
    assert cluster.wait_for_end(scored) == ("COMPLETED", 0), cluster.log(scored)
    assert inspect(run / "average-3")["averaged_steps"] == [700, 800, 900]
    translations = attend("translate", run / "average-3", "--input", texts[0]).stdout
    assert (run / "average-3.out").read_text() == translations
    score = attend("score", texts[1], "--input", run / "average-3.out", "--json").stdout
    assert json.loads((run / "average-3.score.json").read_text()) == json.loads(score)

    mpirun = ["salloc", "--nodes=2", "mpirun", "-np", 2, "--map-by", "node", "--bind-to", "none"]
    cluster.run(*mpirun, "attend", *train_arguments(data, tmp_path / "unbroken", *settings))
    assert "2 rank(s) on 2 host(s)" in (tmp_path / "unbroken" / "train.log").read_text()
    assert weights_hash(run / "average-3") == averaged_hash(tmp_path / "unbroken")


@takes_minutes
def test_a_real_time_limit(cluster, data, tmp_path):
    """The slow disk stretches the run over three time limits, with little computing."""
    settings = ["train.steps=1000", "checkpoint.every_steps=10", "checkpoint.background=false"]
    slow = fault("slow-disk", -1, seconds=1.9)
    job = cluster.train(
        data, tmp_path / "run", *settings, options=["--time=2", "--signal=B:USR1@30"], env=slow
    )
    state, restarts = cluster.wait_for_end(job, seconds=900)
    starts = [int(step) for step in re.findall(r"Resuming after step (\d+)", cluster.log(job))]
    print(f"requeued {restarts} times, resuming after steps {starts}")
    assert state == "COMPLETED" and restarts == len(starts) >= 2 and starts == sorted(set(starts))
    cluster.run(
        "srun",
        "--nodes=2",
        "--mpi=pmix",
        "attend",
        *train_arguments(data, tmp_path / "unbroken", *settings),
    )
    assert averaged_hash(tmp_path / "run") == averaged_hash(tmp_path / "unbroken")


@takes_minutes
def test_a_time_limit_that_came_without_warning(cluster, data, tmp_path):
    settings = ["checkpoint.every_steps=2", "checkpoint.background=false"]
    options = ["--time=1", "--signal=B:CONT@1"]
    job = cluster.train(
        data, tmp_path, ENDLESS, *settings, options=options, env=fault("slow-disk", -1, seconds=2)
    )
    wait_until(lambda: last_step(tmp_path) > 0, pause=0.5)
    wait_until(lambda: "Resuming after step" in cluster.log(job), seconds=180, pause=0.5)
    cluster.run("scancel", job)
    assert cluster.wait_for_end(job) == ("CANCELLED", 1)


def test_a_sweep_as_an_array_requeues_only_the_task_that_stopped(cluster, data, tmp_path):
    (tmp_path / "sweep.yaml").write_text(
        "common: {extends: tiny, train.steps: 3}\n"
        "variations: {a b: {}, last: {train.time_limit_minutes: 1e-9}}"
    )
    settings = train_arguments(data, tmp_path / "out", "checkpoint.every_steps=9")[2:]
    array = cluster.submit(
        "train.sbatch", "sweep", tmp_path / "sweep.yaml", *settings, options=["--array=0-1"]
    )
    wait_until(
        lambda: array not in cluster.run("squeue", "--noheader", "--format=%F").split(), 240, 0.5
    )
    for index, (name, restarts) in enumerate([("a b", "0"), ("last", "2")]):
        assert status(tmp_path / "out" / name)["state"] == "done"
        assert cluster.job(f"{array}_{index}")["Restarts"] == restarts


def test_a_cancelled_job_saves_and_stays_cancelled(cluster, data, tmp_path):
    job = cluster.train(data, tmp_path, ENDLESS)
    wait_until(lambda: last_step(tmp_path) > 3)
    cluster.run("scancel", job)
    assert cluster.wait_for_end(job) == ("CANCELLED", 0)
    assert status(tmp_path)["state"] == "stopped" and saved_steps(tmp_path) == [last_step(tmp_path)]


def test_a_job_that_fails_without_progress_gives_up(cluster, data, tmp_path):
    job = cluster.train(
        data, tmp_path, ENDLESS, env={**fault("nan", 1, first=2), "ATTEND_MAX_FAILURES": "2"}
    )
    assert cluster.wait_for_end(job) == ("FAILED", 1), cluster.log(job)
    refused = cluster.train(data, tmp_path, "train.stepz=1")
    assert cluster.wait_for_end(refused) == ("FAILED", 0)


def test_a_job_that_loses_a_rank_goes_on(cluster, data, tmp_path):
    job = cluster.train(data, tmp_path, "train.steps=400", "checkpoint.every_steps=20")
    wait_until(lambda: saved_steps(tmp_path))
    os.kill(ranks_of(tmp_path)[0], signal.SIGKILL)
    assert cluster.wait_for_end(job) == ("COMPLETED", 1), cluster.log(job)
    assert "Taking over" in cluster.log(job) and column(tmp_path, "step") == list(range(1, 401))


def test_a_cut_link(cluster, data, tmp_path):
    step = cluster.start(
        "srun",
        "--nodes=2",
        "--mpi=pmix",
        "attend",
        *train_arguments(data, tmp_path, ENDLESS, "comm.timeout_seconds=3"),
    )
    wait_until(lambda: last_step(tmp_path) > 3)
    cluster.run("ip", "link", "set", "fabric-n2", "nomaster")
    try:
        output, _ = step.communicate(timeout=3 + 10)
    finally:
        cluster.run("ip", "link", "set", "fabric-n2", "master", "fabric")
    assert step.returncode != 0 and not ranks_of(tmp_path)
    assert re.search(
        r"rank 1 on n2 is dead, frozen or cut off: .* at step \d+, while training", output
    ), output


def test_srun_without_pmix_is_refused(cluster, data, tmp_path):
    output = cluster.run(
        "srun",
        "--nodes=2",
        "--mpi=none",
        "attend",
        *train_arguments(data, tmp_path / "run"),
        status=2,
    )
    assert output.count("--mpi=pmix") == 1 and not (tmp_path / "run").exists()


def test_our_launcher_works_inside_an_allocation(cluster, data, tmp_path):
    arguments = train_arguments(data, tmp_path, "train.steps=2", "--workers", "3")
    assert "3 rank(s) on 1 host(s)" in cluster.run("srun", "--ntasks=1", "attend", *arguments)


def test_a_lease_held_on_another_host(cluster, data, tmp_path):
    run = tmp_path / "run"
    second = [
        "srun",
        "--nodes=2",
        "--mpi=pmix",
        "attend",
        *train_arguments(data, run, ENDLESS, "train.time_limit_minutes=1e-9"),
    ]
    with training(data, run, ENDLESS, ranks=1):
        wait_until(lambda: last_step(run) > 0)
        assert "in use by a live job" in cluster.run(*second, status=2)
    assert "Taking over" in cluster.run(*second, status=75)


def test_doctor_warns_of_a_slow_link(cluster):
    cluster.run(
        "tc",
        "qdisc",
        "add",
        "dev",
        "fabric-n2",
        "root",
        "tbf",
        "rate",
        "100mbit",
        "burst",
        "64kb",
        "latency",
        "1s",
    )
    try:
        output = cluster.run(
            "srun", "--nodes=2", "--mpi=pmix", "attend", "doctor", "tiny", "train.batch_tokens=200"
        )
    finally:
        cluster.run("tc", "qdisc", "delete", "dev", "fabric-n2", "root")
    assert float(re.search(r"All-reduce: (\S+) MB/s", output)[1]) < 13
    assert "will hold training back" in output and "n2: rank 1" in output

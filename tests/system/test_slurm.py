"""The job scripts on real Slurm, and real MPI between two nodes: slurm/test_cluster.sh."""

import json
import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from cluster import running_cluster
from conftest import attend
from runs import (
    STUDENT,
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
SLOW_SAVE = fault("slow-disk", -1, seconds=2)  # longer than ranks outlive Open MPI's daemon
takes_minutes = pytest.mark.skipif(
    "ATTEND_REAL_TIME_LIMIT" not in os.environ, reason="takes minutes: set ATTEND_REAL_TIME_LIMIT=1"
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory) as cluster:
        yield cluster


def averaged_hash(run):
    attend("average", run, "--last", 3, "--out", run / "average")
    return weights_hash(run / "average")


def test_the_nodes_remember_what_they_did_not_find(cluster, tmp_path):
    cluster.look_in_vain(tmp_path / "late")
    for name in "late", "unasked":
        (tmp_path / name).touch()
    cluster.run("srun", "--nodes=2", "test", "-e", tmp_path / "unasked")
    cluster.run("srun", "--nodes=2", "test", "!", "-e", tmp_path / "late")


def test_a_requeued_job_ends_with_the_model_of_an_unbroken_one(cluster, corpus, tmp_path):
    """The three scripts in a chain, in a folder whose name the shell must leave alone."""
    folder = tmp_path / "a $(b) 'c' *"
    data, run = folder / "data", folder / "run"
    texts = [corpus / "valid.en", corpus / "valid.de"]
    cluster.look_in_vain(folder)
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


def test_a_translation_crosses_two_nodes_and_a_requeue(cluster, corpus, demo, tmp_path):
    lines = (corpus / "train.en").read_text().splitlines()
    text, output = tmp_path / "a $(b)", tmp_path / "out 'c'"
    text.write_text(
        "".join(" ".join(lines[n % len(lines)].split()[:4]) + "\n" for n in range(20000))
    )
    command = "translate", demo[0] / "model", "--input", text, "--sample"
    job = cluster.submit("train.sbatch", *command, "--output", output, options=["--nodes=2"])
    partial = tmp_path / f"{output.name}.partial"
    wait_until(lambda: (partial / "status.json").exists() and status(partial)["lines"] > 0)
    cluster.run("scancel", "--batch", "--signal=USR1", job)
    assert cluster.wait_for_end(job) == ("COMPLETED", 1), cluster.log(job)
    assert "2 ranks on 2 host(s)" in cluster.log(job) and "Resuming after line" in cluster.log(job)
    assert output.read_text() == attend(*command, "--threads", 1).stdout and not partial.exists()

    short = "attend", "translate", demo[0] / "model", "--input", corpus / "valid.en"
    cluster.run("srun", "--nodes=2", "--mpi=pmix", *short, "--output", tmp_path / "shared")
    assert (tmp_path / "shared").read_text() == attend(*short[1:], "--threads", 1).stdout


def test_distilling_crosses_two_nodes_and_a_requeue(cluster, corpus, data, demo, tmp_path):
    lines = (corpus / "train.en").read_text().splitlines()
    text, run = tmp_path / "text", tmp_path / "run"
    text.write_text("".join(f"{lines[n % len(lines)]}\n" for n in range(20000)))
    command = "distil", demo[0] / "model", "--data", data, "--text", text, "--beam", 2, *STUDENT
    job = cluster.submit("train.sbatch", *command, "--out", run, options=["--nodes=2"])
    partial = run / "distil" / "taught-2.jsonl.zst.partial"
    wait_until(lambda: (partial / "status.json").exists() and status(partial)["lines"] > 0)
    cluster.run("scancel", "--batch", "--signal=USR1", job)
    assert cluster.wait_for_end(job) == ("COMPLETED", 1), cluster.log(job)
    for words in "stopped with a checkpoint", "Resuming after line", "2 rank(s) on 2 host(s)":
        assert words in cluster.log(job)
    attend(*command, "--out", tmp_path / "unbroken", "--workers", 2)
    assert weights_hash(run) == weights_hash(tmp_path / "unbroken")


def test_filtering_crosses_two_nodes_and_a_requeue(cluster, corpus, tmp_path):
    for side in "en", "de":
        (tmp_path / side).write_bytes((corpus / f"train.{side}").read_bytes() * 100)
    command = "filter", tmp_path / "en", tmp_path / "de", "--scores"
    job = cluster.submit("train.sbatch", *command, tmp_path / "shared", options=["--nodes=2"])
    partial = tmp_path / "shared.partial"
    wait_until(lambda: (partial / "status.json").exists() and status(partial)["lines"] > 0)
    cluster.run("scancel", "--batch", "--signal=USR1", job)
    assert cluster.wait_for_end(job) == ("COMPLETED", 1), cluster.log(job)
    assert "2 ranks on 2 host(s)" in cluster.log(job) and "Resuming after line" in cluster.log(job)
    attend(*command, tmp_path / "alone")
    assert (tmp_path / "shared").read_bytes() == (tmp_path / "alone").read_bytes()


def test_tasks_translate_alone_without_pmix_and_a_hopeless_job_gives_up(cluster, demo, tmp_path):
    (tmp_path / "in").write_text("The dog runs.\n")
    command = "translate", demo[0] / "model", "--input", tmp_path / "in"
    printed = cluster.run("srun", "--nodes=2", "--mpi=pmi2", "attend", *command)
    assert (
        printed.count(attend(*command).stdout)
        == printed.count("works through all of its input")
        == 2
    )

    (tmp_path / "out").mkdir()
    job = cluster.submit(
        "train.sbatch", *command, "--output", tmp_path / "out", env={"ATTEND_MAX_FAILURES": "2"}
    )
    assert cluster.wait_for_end(job) == ("FAILED", 1), cluster.log(job)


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


@pytest.mark.thorough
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


@pytest.mark.thorough
def test_a_job_that_fails_without_progress_gives_up(cluster, data, tmp_path):
    job = cluster.train(
        data, tmp_path, ENDLESS, env={**fault("nan", 1, first=2), "ATTEND_MAX_FAILURES": "2"}
    )
    assert cluster.wait_for_end(job) == ("FAILED", 1), cluster.log(job)
    for way in "pmix", "none":
        refused = cluster.train(data, tmp_path, "train.stepz=1", env={"SLURM_MPI_TYPE": way})
        assert cluster.wait_for_end(refused) == ("FAILED", 0)


def test_a_job_that_loses_a_rank_goes_on(cluster, data, tmp_path):
    job = cluster.train(data, tmp_path, "train.steps=400", "checkpoint.every_steps=20")
    wait_until(lambda: saved_steps(tmp_path))
    os.kill(ranks_of(tmp_path)[0], signal.SIGKILL)
    assert cluster.wait_for_end(job) == ("COMPLETED", 1), cluster.log(job)
    assert "Taking over" in cluster.log(job) and column(tmp_path, "step") == list(range(1, 401))


def train_until_restarted(cluster, data, run, *settings, env):
    """Submits an endless job. The function that comes with it makes the next attempt the last."""
    config = run.with_suffix(".yaml")
    config.write_text("{extends: tiny, train.steps: 10000000}")
    arguments = train_arguments(data, run, *settings)[2:]
    job = cluster.submit("train.sbatch", config, *arguments, options=["--nodes=2"], env=env)
    return job, lambda: config.write_text("{extends: tiny, train.steps: 1}")


def test_a_job_outlives_a_failed_first_launch_and_a_node_that_crashes(cluster, data, tmp_path):
    """The launch fails before there is a run folder. The crash leaves a PMIx socket behind."""
    (tmp_path / "attend").write_text(
        '#!/bin/sh\n[ -n "$SLURM_RESTART_COUNT" ] && exec "$real_attend" "$@"\n'
    )
    (tmp_path / "attend").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "real_attend": shutil.which("attend")}
    run = tmp_path / "run"
    job, shorten = train_until_restarted(cluster, data, run, "checkpoint.every_steps=20", env=env)
    wait_until(lambda: saved_steps(run))
    shorten()
    cluster.crash_and_boot("n2")
    assert cluster.wait_for_end(job) == ("COMPLETED", 2), cluster.log(job)
    first, after_the_crash = cluster.log(job).split("failure 1 since the last checkpoint", 1)
    assert "trying again with mpirun" in first and "Resuming after step" in after_the_crash


def test_preempted_jobs_save_and_come_back_and_release_what_waits_for_them(cluster, data, tmp_path):
    """One under srun and one under mpirun, whose daemons must live through the SIGTERM."""
    jobs, shorten = {}, {}
    for way in "pmix", "none":
        env = {"SLURM_MPI_TYPE": way, "ATTEND_MAX_FAILURES": "1", **SLOW_SAVE}
        jobs[way], shorten[way] = train_until_restarted(cluster, data, tmp_path / way, env=env)
    wait_until(lambda: all(last_step(tmp_path / way) > 0 for way in jobs))
    for way in jobs:
        shorten[way]()
    waiting = cluster.run(
        "sbatch", "--parsable", f"--dependency=afterok:{':'.join(jobs.values())}", "--wrap=true"
    )
    cluster.run("sbatch", "--partition=urgent", "--nodes=2", "--exclusive", "--wrap=true")
    for job in jobs.values():
        assert cluster.wait_for_end(job) == ("COMPLETED", 1), cluster.log(job)
        [stop] = re.findall(r"Stopped after step (\d+) \(signal\)", cluster.log(job))
        assert f"Resuming after step {stop}," in cluster.log(job)
    assert cluster.wait_for_end(waiting.strip()) == ("COMPLETED", 0)


def test_under_mpirun_sigterm_to_a_steps_task_alone_saves(cluster, data, tmp_path):
    """A Slurm that tracks processes by cgroup signals no more, and the ranks are no tasks."""
    job = cluster.train(data, tmp_path, ENDLESS, env={"SLURM_MPI_TYPE": "none", **SLOW_SAVE})
    wait_until(lambda: last_step(tmp_path) > 0)
    environment = Path(f"/proc/{ranks_of(tmp_path)[1]}/environ").read_text()
    cluster.run("bash", "-c", 'kill -TERM "$1"', "-", re.search(r"TASK_PID=(\d+)", environment)[1])
    wait_until(lambda: "train.sbatch: " in cluster.log(job), pause=0.1)
    cluster.run("scancel", job)
    assert "stopped with a checkpoint" in cluster.log(job), cluster.log(job)
    cluster.wait_for_end(job)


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


@pytest.mark.parametrize("plugin", ["pmi2", "pmix"])
def test_an_interactive_shell_is_no_rank(cluster, data, tmp_path, plugin):
    """Only the first task has the terminal. Without the last word, bash would become attend."""
    typed = '[ $SLURM_PROCID != 0 ] || attend "$@"; exit'
    arguments = train_arguments(data, tmp_path, "train.steps=1", "--workers", 3)
    shell = ["srun", "--nodes=2", f"--mpi={plugin}", "--pty", "bash", "--norc", "-ic", typed, "-"]
    in_a_terminal = ["script", "-qec", shlex.join([*shell, *map(str, arguments)]), "/dev/null"]
    assert "3 rank(s) on 1 host(s)" in cluster.run(*in_a_terminal)


def test_a_parameter_file_may_choose_the_network(cluster, data, tmp_path):
    """Open MPI would refuse it beside attend's own list, which keeps other tests off docker0."""
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi" / "mca-params.conf").write_text("btl_tcp_if_include = fabric\n")
    arguments = train_arguments(data, tmp_path / "run", "train.steps=1")
    srun = ["srun", "--nodes=2", "--mpi=pmix"]
    output = cluster.run(*srun, "attend", *arguments, env={"HOME": str(tmp_path)})
    assert "2 rank(s) on 2 host(s)" in output and "-----" not in output  # no banner of Open MPI's


@pytest.mark.thorough
def test_a_lease_held_on_another_host(cluster, data, tmp_path):
    run = tmp_path / "run"
    second = [
        "srun",
        "--nodes=2",
        "--mpi=pmix",
        "attend",
        *train_arguments(data, run, ENDLESS, "train.time_limit_minutes=1e-9"),
    ]
    run.mkdir()
    cluster.look_in_vain(run / "lease.json")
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

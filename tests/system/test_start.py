"""What a command loads as it starts, and how much of its host it takes."""

import os
import re
import subprocess

import pytest
from conftest import attend
from runs import train

CORES = len(os.sched_getaffinity(0))


def libraries_of(*arguments, status=0):
    loaded = attend(*arguments, status=status, env={"LD_DEBUG": "files"}).stderr
    return set(re.findall(r"calling init: \S*/(lib\w+)\.so", loaded))


def test_light_commands_load_neither_libtorch_nor_mpi(corpus, data, tmp_path):
    sides = corpus / "valid.en", corpus / "valid.de"
    heavy = {"libtorch_cpu", "libmpi"}
    assert heavy <= libraries_of("--version")
    for arguments, status in [
        (["--help"], 0),
        (["translate", "--help"], 0),
        (["train", "--no-such-option"], 2),
        (["score", sides[1], "--input", sides[1]], 0),
        (["prepare", "--train", *sides, "--vocab-size", 400, "--out", tmp_path / "data"], 0),
        (["fetch", "multi30k", "--mirror", tmp_path / "empty", "--out", tmp_path / "text"], 2),
        (["inspect", data], 0),
    ]:
        loaded = libraries_of(*arguments, status=status)
        assert "libc" in loaded and not loaded & heavy, arguments


def in_cgroup(folder, files):
    """A prefix under which the files are all of /sys/fs/cgroup."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("cannot make namespaces here")
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_text(content)
    with open("/proc/self/cgroup") as groups:
        for controllers in {line.split(":")[1] for line in groups} - {""}:
            (folder / controllers).symlink_to(".")
    return [*unshare, "sh", "-ec", 'mount --bind "$0" /sys/fs/cgroup; exec "$@"', folder]


@pytest.mark.skipif(CORES < 2, reason="one thread is all that there is")
@pytest.mark.parametrize(
    ("variables", "cgroup", "settings", "threads"),
    [
        ({"OMP_NUM_THREADS": "1"}, {}, [], 1),
        ({"SLURM_CPUS_ON_NODE": "1"}, {}, [], 1),
        ({}, {"cpu.max": "50000 100000"}, [], 1),
        ({"OMP_NUM_THREADS": "1"}, {}, ["train.threads=3"], 3),
    ],
)
def test_threads_obey_the_jobs_limits(data, tmp_path, variables, cgroup, settings, threads):
    prefix = in_cgroup(tmp_path / "cgroup", cgroup) if cgroup else ()
    settings = ["train.steps=1", "train.threads=auto", *settings]
    log = train(data, tmp_path / "run", *settings, prefix=prefix, env=variables).stderr
    assert f"rank 0: {threads} CPU thread(s)" in log


@pytest.mark.parametrize(
    ("variables", "cgroup"),
    [
        ({"SLURM_MEM_PER_NODE": "1000"}, {}),
        ({"SLURM_MEM_PER_CPU": "250", "SLURM_CPUS_ON_NODE": "4"}, {}),
        ({}, {"memory.limit_in_bytes": str(1000 << 20)}),
    ],
)
def test_a_model_beyond_the_jobs_memory_is_refused(tmp_path, variables, cgroup):
    prefix = in_cgroup(tmp_path / "cgroup", cgroup) if cgroup else ()
    result = attend("doctor", "big", "train.device=cpu", prefix=prefix, env=variables, status=2)
    assert "need 3.4 GB a rank to train, but it has 1.0" in result.stderr

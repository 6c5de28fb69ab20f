"""Starts slurm/test_cluster.sh, and runs commands on its login node."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from runs import train_arguments, wait_until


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
            pause=0.2,
        )
        return self.job(job)["JobState"], int(self.job(job)["Restarts"])

    def log(self, job):
        return (self.folder / f"slurm-{job}.out").read_text()

    def look_in_vain(self, *paths):
        """Both nodes look for what is not there yet, and will remember that for a minute."""
        script = 'for path; do test ! -e "$path" || exit; done'
        self.run("srun", "--nodes=2", "sh", "-c", script, "-", *paths)

    def crash_and_boot(self, node):
        """Kills every process of the node. Only the cluster's own are in its /proc."""
        script = """
            for process in /proc/[0-9]*; do
              [ ! $process/ns/net -ef "/run/netns/$1" ] || doomed="$doomed ${process#/proc/}"
            done
            kill -STOP $doomed; kill -KILL $doomed; /run/slurm/boot "$1"
        """
        self.run("bash", "-c", script, "-", node)


@contextlib.contextmanager
def running_cluster(tmp_path_factory, *options):
    """All the tests' files lie in a folder whose nodes cache "not found"."""
    folder = tmp_path_factory.mktemp("cluster")
    options = [*options, "--nfs", tmp_path_factory.getbasetemp()]
    command = [
        ROOT / "slurm" / "test_cluster.sh",
        *options,
        folder,
        "sh",
        "-c",
        "echo up; exec cat",
    ]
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

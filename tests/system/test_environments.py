"""What env/install.sh asks the package manager for, and where that keeps its downloads."""

import shutil
import subprocess

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    "tool, own_choice, expected",
    [
        ("micromamba", {}, "{envs}/mamba"),
        ("micromamba", {"MAMBA_ROOT_PREFIX": "/scratch/mamba"}, "/scratch/mamba"),
        ("mamba", {}, ""),  # whose root is where it was installed, with its settings
    ],
)
def test_micromamba_keeps_out_of_the_home_folder(tmp_path, tool, own_choice, expected):
    for needed in "bash", "cat", "cmp", "mkdir", "mv", "rm", "sed", "uname":
        (tmp_path / needed).symlink_to(shutil.which(needed))
    (tmp_path / tool).write_text('#!/bin/sh\nmkdir "$5"\nprintf %s "$MAMBA_ROOT_PREFIX"\n')
    (tmp_path / tool).chmod(0o755)
    envs = tmp_path / "envs"
    script = "set -euo pipefail; source env/install.sh; install_env lint"
    env = {"PATH": str(tmp_path), "root": str(ROOT), "ATTEND_ENVS": str(envs)} | own_choice
    subprocess.run(["bash", "-c", script], cwd=ROOT, env=env, check=True)
    assert (envs / "lint.log").read_text() == expected.format(envs=envs)


def on_machine(tmp_path, machine, *command):
    (tmp_path / "uname").write_text(f"#!/bin/sh\necho {machine}\n")
    (tmp_path / "uname").chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "root": ROOT, "ATTEND_ENVS": tmp_path / "envs"}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    "name, build",
    [("cpu", "cpu"), ("cuda12", "cuda129"), ("cuda13", "cuda130"), ("ecosystem", "cpu")],
)
def test_arm_gets_the_same_pins_without_mkl(tmp_path, name, build):
    ask = "bash", "-c", f"source env/install.sh; env_spec {name}"
    x86, arm = (on_machine(tmp_path, kind, *ask).stdout for kind in ("x86_64", "aarch64"))
    assert f"torch=2.10.0={build}_mkl*\n" in x86
    assert arm == x86.replace(f"={build}_mkl*", f"={build}_generic*")
    assert "mkl" not in arm


@pytest.mark.parametrize(
    "machine, installed_for, complaint",
    [("aarch64", "x86_64", "another kind of processor"), ("ppc64le", "ppc64le", "is ppc64le")],
)
def test_another_machine_leaves_the_environment_alone(tmp_path, machine, installed_for, complaint):
    compiler = tmp_path / "envs" / "cpu" / "bin" / f"{installed_for}-conda-linux-gnu-gcc"
    compiler.parent.mkdir(parents=True)
    compiler.touch()
    result = on_machine(tmp_path, machine, ROOT / "run", "build", "--cpu")
    assert (result.returncode, result.stderr.count("error: ")) == (1, 1)
    assert complaint in result.stderr and compiler.exists()

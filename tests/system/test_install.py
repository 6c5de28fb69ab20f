"""attend as a tool: its version, help and completion, and an installation that stands alone."""

import re
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from conftest import ROOT, attend
from runs import SMALL

BUILD = Path(shutil.which("attend")).parents[1]

MAIN_JOB = """
attend prepare --train "$corpus"/valid.{en,de} --vocab-size 500 --out data
attend train tiny --data data --out run --workers 2 train.steps=2 "$@"
attend-mpirun --allow-run-as-root --oversubscribe -np 2 \\
  attend train "$prefix/share/attend/configs/tiny.yaml" --data data --out run train.steps=4 "$@"
attend average run --last 2 --out model
head -n 3 "$corpus/test.en" | attend translate model --device cpu --output test.out
head -n 3 "$corpus/test.de" | attend score - --input test.out
"""


def test_the_version_names_the_libraries():
    first, *rest = attend("--version").stdout.splitlines()
    libraries = dict(line.split(": ") for line in rest)
    assert re.fullmatch(r"attend \d+\.\d+\.\d+", first)
    assert list(libraries) == ["LibTorch", "MPI", "NCCL", "HDF5"]
    assert libraries["HDF5"] == h5py.version.hdf5_version
    assert re.search(r"[\d.]+$", libraries["MPI"])[0] in subprocess.getoutput("mpirun --version")


@pytest.mark.slow
def test_completion_and_an_example_in_every_help():
    script = attend("completion").stdout

    def complete(*words):
        ask = 'COMP_WORDS=(attend "$@"); COMP_CWORD=$#; _attend; echo "${COMPREPLY[@]}"'
        return subprocess.check_output(["bash", "-c", script + ask, "-", *words], text=True).split()

    assert complete("tra") == ["train", "translate"]
    assert complete("average", "run", "--la") == ["--last"]
    assert complete("train", "tin") == ["tiny", "tiny-fast"]
    assert complete("train", "tiny", "model.he") == ["model.heads="]
    assert complete("score", "") == []  # so the shell offers files
    for command in set(complete("")) - {"--help", "--version"}:
        assert f"attend {command}" in attend(command, "--help").stdout.split("Example:")[1]


@pytest.mark.slow
def test_the_archive_runs_the_main_job_without_the_checkout(corpus, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("no mount namespace to hide the checkout in")
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path], check=True)
    (archive,) = tmp_path.glob("attend-*.tar.gz")
    prefix = tmp_path / "moved here"
    prefix.mkdir()
    subprocess.run(["tar", "-xf", archive, "-C", prefix, "--strip-components=1"], check=True)
    for part in "attend/slurm/train.sbatch", "bash-completion/completions/attend":
        assert (prefix / "share" / part).stat().st_size > 0

    hide = 'mount -t tmpfs none "$environment"; mount -t tmpfs none "$checkout"'
    variables = {
        "PATH": f"{prefix}/bin:/usr/bin:/bin",
        "HOME": tmp_path,
        "checkout": ROOT,
        "environment": Path(shutil.which("mpirun")).parents[1],
        "corpus": corpus,
        "prefix": prefix,
    }
    command = [*unshare, "bash", "-ec", hide + MAIN_JOB, "-", *SMALL]
    result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "BLEU" in result.stdout
    assert len(list((tmp_path / "run" / "checkpoints").glob("step-*/shard-00001.h5"))) == 2
    for large in archive.parent / "_CPack_Packages", prefix:
        shutil.rmtree(large)

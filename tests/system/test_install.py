"""attend as a tool: its version, help and completion, and an installation that stands alone."""

import re
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from conftest import ROOT, attend
from fake_hosts import SET_UP, UNSHARE, add_port, make_hosts, write
from fake_libfabric import make_libfabric
from runs import SMALL

BUILD = Path(shutil.which("attend")).parents[1]

ADAPTERS = {"n1": ("mlx5_0", "v000015B3d0000101B"), "n2": ("bnxt_re0", "v000014E4d000016D7")}
# The last two are the names that NCCL opens, which must lead to the same copies.
INFINIBAND_LIBRARIES = [
    "ucx/libuct_ib.so.*",
    "ucx/libuct_ib_mlx5.so.*",
    "libibverbs/libmlx5-*",
    "libibverbs/libbnxt_re-*",
    "libibverbs.so",
    "libmlx5.so",
]

# Adds dev/infiniband to /dev.
VERBS_FILES = """
mkdir real-dev && mount --rbind /dev real-dev
for file in "$PWD"/real-dev/*; do [[ -e dev/${file##*/} ]] || ln -s "$file" dev; done
mount --bind dev /dev
"""

MAIN_JOB = """
attend prepare --train "$corpus"/valid.{en,de} --vocab-size 500 --out data
attend train tiny --data data --out run --workers 2 train.steps=2 "$@"
attend-mpirun --allow-run-as-root -np 1 true

# Open MPI cannot log in to other hosts from a path with a space.
mv "$prefix" moved-again && prefix=$PWD/moved-again && PATH=$prefix/bin:$PATH && hash -r
attend-mpirun "${on_two_hosts[@]}" -x LD_DEBUG=files -x LD_DEBUG_OUTPUT="$PWD/loaded" \\
  -x UCX_LOG_LEVEL=debug -x UCX_LOG_FILE="$PWD/ucx.%h" -x LD_LIBRARY_PATH="$PWD/site" \\
  "$prefix/bin/attend" \\
  train "$prefix/share/attend/configs/tiny.yaml" --data data --out run train.steps=4 "$@"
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


def add_verbs_devices(folder):
    """Enough of each adapter for its driver to claim it, though not to open it."""
    for host, (device, pci_id) in ADAPTERS.items():
        alias = {"device/modalias": f"pci:{pci_id}sv00000000sd00000000bc02sc07i00"}
        write(add_port(folder, host, device), alias)
        verbs = folder / "hosts" / host / "infiniband_verbs"
        write(verbs, {"abi_version": 6})
        write(verbs / "uverbs0", alias | {"abi_version": 1, "ibdev": device, "dev": "231:192"})
    (folder / "dev" / "infiniband").mkdir(parents=True)
    (folder / "dev" / "infiniband" / "uverbs0").symlink_to("/dev/null")  # UCX wants a device


def check_libraries_came_from(bundle, libfabric, folder):
    assert "Grace" in (bundle / "etc/ucx/ucx.conf").read_text()  # UCX's tuning for each processor
    if not Path("/sys/class/infiniband").exists():  # else the kernel lists the real adapters
        for host, (device, _) in ADAPTERS.items():
            assert f"ibv_open_device({device})" in (folder / f"ucx.{host}").read_text()
    logs = [file.read_text() for file in folder.glob("loaded.*")]
    assert len(logs) == 2
    for log in logs:
        loaded = {Path(file).resolve() for file in re.findall("calling init: (.+)", log)}
        assert {file for file in loaded if file.name.startswith("libfabric")} == {libfabric}
        for pattern in INFINIBAND_LIBRARIES:
            (library,) = (bundle / "lib").glob(pattern)
            assert library.resolve() in loaded and library.resolve().is_relative_to(bundle)


@pytest.mark.slow
def test_the_archive_runs_the_main_job_without_the_checkout(corpus, tmp_path):
    make_hosts(tmp_path)
    add_verbs_devices(tmp_path)
    libfabric = make_libfabric(tmp_path / "site")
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
    command = [*UNSHARE, "bash", "-ec", hide + SET_UP + VERBS_FILES + MAIN_JOB, "-", *SMALL]
    result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "BLEU" in result.stdout and f"libfabric: {libfabric}\n" in result.stderr
    assert len(list((tmp_path / "run" / "checkpoints").glob("step-*/shard-00001.h5"))) == 2
    assert "libibverbs: " not in result.stderr
    prefix = tmp_path / "moved-again"
    check_libraries_came_from(prefix / "libexec" / "attend", libfabric, tmp_path)
    for large in archive.parent / "_CPack_Packages", prefix:
        shutil.rmtree(large)

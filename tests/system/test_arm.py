"""What can be checked of Arm on another machine: the CPU kernels, cross-compiled and emulated."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

pytestmark = pytest.mark.slow

OPTIONS = ["-std=c++20", "-DNDEBUG", "-ffp-contract=off", "-fopenmp", "-Wall", "-Wextra", "-Werror"]
TWO_THREADS = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}


@pytest.fixture(scope="module")
def compile_for_arm(tmp_path_factory):
    if platform.machine() == "aarch64":
        pytest.skip("this is an Arm machine, where all the other tests run the kernels")
    if not shutil.which("qemu-aarch64"):
        if os.environ.get("ATTEND_REQUIRE_QEMU"):
            pytest.fail("no qemu-aarch64")
        pytest.skip("no qemu-aarch64: install qemu-user")
    script = 'root=$PWD; source env/install.sh; install_env arm; echo "$envs/arm"'
    prefix = subprocess.check_output(["bash", "-euc", script], cwd=ROOT, text=True).strip()
    # Of the environment's headers only Highway's, which are the same on every processor.
    headers = tmp_path_factory.mktemp("include")
    (headers / "hwy").symlink_to(Path(os.environ["ATTEND_PREFIX"]) / "include" / "hwy")
    compiler = Path(prefix) / "bin" / "aarch64-conda-linux-gnu-g++"
    command = [compiler, *OPTIONS, "-Wno-missing-field-initializers", "-I.", "-isystem", headers]
    return lambda *arguments: subprocess.run([*command, *arguments], cwd=ROOT, check=True)


@pytest.fixture(scope="module")
def arm_program(compile_for_arm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    compile_for_arm("-O3", "-c", "model/kernels/cpu/kernels.cpp", "-o", folder / "kernels.o")
    sources = (
        "tests/arm/run_kernels.cpp",
        "tests/arm/stand_ins.cpp",
        "model/kernels/cpu/threads.cpp",
    )
    compile_for_arm("-static", *sources, folder / "kernels.o", "-o", folder / "run_kernels")
    return folder / "run_kernels"


def results_of(folder, *command):
    folder.mkdir()
    subprocess.run([*command, folder], env=os.environ | TWO_THREADS, check=True)
    return {file.name: np.fromfile(file, np.float32) for file in folder.iterdir()}


# The plainest Armv8, and one with SVE2 and the 64 KB pages of a GH200's usual kernel.
@pytest.mark.parametrize("machine", ["-cpu cortex-a53", "-cpu max,sve128=on -p 65536"])
def test_the_kernels_compute_what_they_do_here(arm_program, tmp_path, machine):
    expected = results_of(tmp_path / "here", "run_kernels")
    found = results_of(tmp_path / "arm", "qemu-aarch64", *machine.split(), arm_program)
    assert expected and found.keys() == expected.keys()
    for name, values in expected.items():
        finite = np.isfinite(values)
        assert finite.all() or name.startswith(("relu", "gelu", "swish", "spoiled")), name
        assert (np.isfinite(found[name]) == finite).all(), name
        allowed = 2e-5 * np.abs(values[finite]).max(initial=0)
        assert (np.abs(found[name][finite] - values[finite]) <= allowed).all(), name


def test_a_logit_that_is_not_finite_spoils_its_whole_row(tmp_path):
    """On any processor, so that the step is skipped on all of them or none."""
    results = results_of(tmp_path / "here", "run_kernels")
    for width in 13, 96, 231:
        for name in "d_logits", "d_first", "d_second":
            rows = results[f"spoiled_logits-{width}-{name}"].reshape(-1, width)[:, :-2]
            has_target = rows.any(axis=1)
            assert has_target.any() and not np.isfinite(rows[has_target]).any()

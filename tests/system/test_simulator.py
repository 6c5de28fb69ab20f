"""The C++ tests that need a GPU, on the simulated one, and the simulator's own."""

import re

import pytest
from conftest import ROOT
from runs import mpirun
from simulated import simulate

pytestmark = pytest.mark.simulated


def gtest(name, selection, *options, ranks=1, status=0, env=None):
    launcher = ["mpirun", *mpirun(ranks)[1:]] if ranks > 1 else []
    program = [ROOT / "build" / "cuda13" / "bin" / name, f"--gtest_filter={selection}"]
    command = "--values", *options, *launcher, *program, "--gtest_color=no"
    result = simulate(*command, status=status, env=env)
    assert status != 0 or re.search(r"PASSED  \] [1-9]", result.stdout)
    assert "SKIPPED" not in result.stdout
    return result


def test_the_rules_and_the_tensor_cores():
    gtest("simulator_test", "*", "--cards", 2, "--memory", 2)


def test_the_gpu_tests_of_kernels_and_decoding():
    gtest("gpu_test", "*Kernel.*:Decoding.*", env={"ATTEND_TRIALS": "2"})


def test_the_gpu_tests_of_collectives():
    gtest("gpu_test", "Ranks.*Collectives*", "--cards", 2, ranks=2)


@pytest.mark.thorough
@pytest.mark.parametrize(("selection", "ranks"), [("Training.*", 1), ("Ranks.*-*Collectives*", 2)])
def test_the_gpu_tests_of_training(selection, ranks):
    gtest("gpu_test", selection, "--cards", ranks, ranks=ranks)


def test_nccl_waits_for_a_slow_gpu():
    gtest("nccl_test", "Nccl.*", "--cards", 3, ranks=3)


@pytest.mark.parametrize(
    "case, message",
    [
        ("AnAsynchronousError", "rank 1 on .*NCCL failed: remote process"),
        ("ARankThatNeverConnects", "rank [02] on .*gave up waiting"),
        ("ARankThatFreezesLater", "rank [02] on .*gave up waiting"),
    ],
)
def test_a_failure_in_nccl_ends_the_job(case, message):
    result = gtest("nccl_test", f"FatalNccl.{case}", "--cards", 3, ranks=3, status=1)
    assert re.search(message, result.stderr)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--card", "h900", "true"],
        ["--memory", "lots", "true"],
        ["--fault", "none-such", "true"],
        ["--colour", "red", "true"],
        ["--cards"],
    ],
)
def test_wrong_options_are_refused(arguments):
    assert simulate(*arguments, status=2).stderr.startswith("error: ")

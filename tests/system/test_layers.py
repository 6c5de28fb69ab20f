"""The build refuses code that reaches into a layer above its own."""

import os
import shutil
import subprocess

import pytest
from conftest import ROOT


def cmake(*arguments):
    result = subprocess.run(["cmake", *arguments], capture_output=True, text=True)
    return result.returncode, " ".join((result.stdout + result.stderr).split())


def append(file, line):
    file.write_text(file.read_text() + line + "\n")


@pytest.mark.slow
def test_a_forbidden_include_or_link_stops_the_build(tmp_path):
    source, build = tmp_path / "source", tmp_path / "build"
    ignored = shutil.ignore_patterns(".*", "build", "tests", "demo-output", "my-*")
    shutil.copytree(ROOT, source, ignore=ignored)
    prefix = f"-DCMAKE_PREFIX_PATH={os.environ['ATTEND_PREFIX']}"
    configure = ["-S", source, "-B", build, "-GNinja", "-DATTEND_TESTS=OFF", prefix]
    assert cmake(*configure)[0] == 0
    assert cmake("--build", build, "-t", "attend_decode_includes", "attend_score_includes")[0] == 0

    for layer, file, include, used in [
        ("decode", "translator.h", '"train/trainer.h"', "train"),
        ("decode", "translator.cpp", "<mpi.h>", "MPI"),
        ("decode", "model.cpp", '"checkpoint/distributed/load.h"', "checkpoint/distributed"),
        ("score", "bleu.cpp", "<ATen/core/Tensor.h>", "LibTorch"),
        ("score", "chrf.h", '"core/device/host_copy.h"', "core/device"),
    ]:
        append(source / layer / file, f"#include {include}")
        status, output = cmake("--build", build, "-t", f"attend_{layer}_includes")
        assert status != 0 and f"{layer}/{file}: {layer}/ may not use {used}:" in output

    for layer, library, used in [
        ("decode", "attend_train", "train"),
        ("decode", "attend_comm", "comm"),
        ("decode", "MPI::MPI_CXX", "MPI"),
        ("score", "LibTorch", "LibTorch"),
        ("score", "attend_device", "core/device"),
    ]:
        lists = source / layer / "CMakeLists.txt"
        original = lists.read_text()
        append(lists, f"target_link_libraries(attend_{layer} PRIVATE {library})")
        status, output = cmake(*configure)
        assert status != 0 and f"{layer}/ links {used}, which" in output
        lists.write_text(original)

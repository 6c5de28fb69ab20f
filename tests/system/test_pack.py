"""The GPU pack, built against the PyTorch wheel, and its check on a simulated H100."""

import re
import subprocess
import tarfile

import pytest
from conftest import ROOT, environment, first_lines
from fake_hosts import UNSHARE
from simulated import VERY_SMALL, simulate

pytestmark = pytest.mark.simulated

# Each runs the command that follows its options, as the real one does.
STAND_INS = {
    "nvidia-smi": 'echo "Simulated H100, 81559 MiB, 580.0"',
    "compute-sanitizer": """
        echo "$2, $PYTORCH_NO_CUDA_MEMORY_CACHING: $*"
        while [[ $1 == --* ]]; do shift 2; done
        [[ -z ${FINDING:-} ]] || { echo "$FINDING"; exit 1; }
        exec "$@" --gtest_list_tests
    """,
    "ncu": """
        while [[ $1 == --* ]]; do
          if [[ $1 == --csv ]]; then shift; else shift 2; fi
        done
        printf '%s\\n' '==PROF== Connected' '"ID","Kernel Name","Metric Name","Metric Value"' \\
          '"0","void adam_kernel<float>(Adam)","gpu__time_duration.sum","500,000"' \\
          '"0","void adam_kernel<float>(Adam)","dram__bytes_read.sum","1,000,000,000"'
        exec "$@"
    """,
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    file = tmp_path_factory.mktemp("pack") / "pack.tar.xz"
    python = environment("wheel") / "bin/python"
    subprocess.run([ROOT / "pack/make.sh", python, file], check=True)
    return file


@pytest.fixture(scope="module")
def pack(archive):
    subprocess.run(["tar", "-xf", archive], cwd=archive.parent, check=True)
    return archive.parent / "attend-gpu-pack"


@pytest.fixture(scope="module")
def check(pack):
    """Runs check.sh with the simulator that was built against the wheel. Returns the summary."""
    cmake = environment("pack") / "bin/cmake"
    script = 'root=$PWD; source env/install.sh; share_compiler_cache; PATH=${0%/*}:$PATH "$0" "$@"'
    build = [cmake, "--build", "build/pack", "--target", "simulator", "--parallel", "2"]
    subprocess.run(["bash", "-c", script, *build], cwd=ROOT, check=True)
    tools = pack.parent / "tools"
    tools.mkdir()
    for name, body in STAND_INS.items():
        (tools / name).write_text("#!/bin/bash\n" + body)
        (tools / name).chmod(0o755)
    variables = [
        f"LD_PRELOAD={ROOT}/build/pack/simulator/libcuda.so.1",
        f"PATH={tools}:/usr/bin:/bin",
        f"PYTHON={environment('wheel')}/bin/python",
    ]

    def run(folder, *options, simulator=(), **how):
        printed = simulate(
            *simulator, "env", *variables, pack / "check.sh", folder, *options, **how
        )
        assert sorted(file.name for file in folder.iterdir()) == ["logs.tar.gz", "summary.txt"]
        assert (folder / "summary.txt").read_text() == printed.stdout
        return printed.stdout

    return run


@pytest.fixture
def text(corpus, tmp_path):
    """The options for a few steps on a little text."""
    options = ["--vocab-size", 400]
    for part, lines in ("train", 300), ("valid", 4), ("test", 4):
        options.append(f"--{part}")
        for language in "en", "de":
            options.append(tmp_path / f"{part}.{language}")
            options[-1].write_bytes(first_lines(corpus / options[-1].name, lines))
    return options + [f"--set={setting}" for setting in [*VERY_SMALL, "train.steps=3"]]


def log_of(folder, name):
    with tarfile.open(folder / "logs.tar.gz") as logs:
        return logs.extractfile(f"logs/{name}").read().decode()


def test_it_can_travel(archive):
    assert archive.stat().st_size < 40_000_000


def test_without_a_gpu_it_trains_with_nothing_but_the_wheel(pack, text, tmp_path):
    (tmp_path / "wheel").mkdir()
    hide = 'mount --bind "$1" wheel; mount -t tmpfs none "$2"; mount -t tmpfs none "$3"; shift 3'
    hidden = environment("wheel"), environment("pack"), ROOT
    command = [
        *UNSHARE,
        "bash",
        "-ec",
        hide + '; exec "$@"',
        "-",
        *hidden,
        pack / "check.sh",
        *text,
    ]
    variables = {"PATH": "/usr/bin:/bin", "HOME": tmp_path, "PYTHON": tmp_path / "wheel/bin/python"}
    subprocess.run(map(str, command), cwd=tmp_path, env=variables, check=True)
    summary = (tmp_path / "attend-check" / "summary.txt").read_text()
    assert "There is no GPU" in summary and re.findall("== (.*)", summary) == ["text"]
    assert "\nBLEU " in summary and "LibTorch: 2.11" in summary


def test_it_times_steps_first_and_then_gemms_and_kernels(check, tmp_path):
    summary = check(tmp_path, "--parts", "kernels,gemms,doctor,steps")
    assert re.findall("== (.*)", summary) == ["steps", "doctor", "gemms", "kernels"]
    steps = re.findall(r"^(base|big) +([\d,]+) .* (\w+), fused kernels, CUDA graphs", summary, re.M)
    assert [" ".join(step) for step in steps] == [
        "base 25,000 bf16",
        "base 3,125 bf16",
        "big 3,125 bf16",
        "base 25,000 fp16",
        "big 25,000 bf16",
    ]
    assert "attend's takes" in summary and "fp8" in summary and "warning" not in summary
    assert re.search(r"0\.500 +1 +2\.00  adam_kernel<float>\n", summary)


def test_it_takes_text_to_a_score_and_runs_the_tests_and_sanitizers(check, text, tmp_path):
    tests = "--tests", "Op/Kernel.*/adam:Ranks.NcclCollectives"
    out = tmp_path / "out"
    parts = "--parts", "text,tests,sanitizers"
    summary = check(out, *parts, *tests, *text, simulator=["--values"])
    assert "\nBLEU " in summary and "CUDA graphs" in log_of(out, "text-train.err")
    assert "\n3 passed\n" in summary  # the test of ranks alone, and on two
    for tool in "memcheck", "racecheck", "synccheck", "initcheck":
        assert f"{tool}: clean on 1 tests" in summary
        assert log_of(out, f"{tool}.out").startswith(f"{tool}, 1: ")

    # The sanitizer's filter must match the names of our kernels, or it would check nothing.
    wanted = re.search(r"kns=(\S+)", log_of(out, "memcheck.out"))[1]
    usage = simulate("cuobjdump", "--dump-resource-usage", ROOT / "build/pack/bin/gpu_test").stdout
    kernels = re.findall(r"Function (\S+):", usage)
    assert kernels and all(wanted in name for name in kernels)


def test_it_goes_on_past_a_failure_and_keeps_to_its_time(check, tmp_path):
    options = "--parts", "sanitizers,gemms", "--tests", "Op/Kernel.*/adam"
    summary = check(tmp_path, *options, status=1, env={"FINDING": "Invalid __global__ read"})
    assert "FAILED: memcheck: exit status 1" in summary and "Invalid __global__ read" in summary
    assert "fp8" in summary
    assert "out of time" in check(tmp_path, "--parts", "steps", "--seconds", 0.5, status=1)


@pytest.mark.thorough
def test_it_times_the_peer(check, tmp_path):
    """Within the simulator's means: uncompiled, without cuDNN, and off the default stream."""
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'torch_peer' in str(sys.orig_argv):\n"
        "    import torch\n"
        "    torch.backends.cuda.enable_cudnn_sdp(False)\n"
        "    torch.cuda.set_stream(torch.cuda.Stream())\n"
    )
    env = {"CC": "none-such", "PYTHONPATH": str(tmp_path)}
    summary = check(tmp_path / "out", "--parts", "peer", env=env)
    assert "UNCOMPILED" in summary
    assert len(re.findall(r"^(base|big) +[\d,]+ ", summary, re.M)) == 4

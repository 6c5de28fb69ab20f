"""Training speed of attend on one GPU, beside a bf16 torch.compile loop (bench/torch_peer.py).

    ./run exec PYTHON bench/gpu_speed.py      where PYTHON has PyTorch

Both train base and big with a vocabulary of 37,000 on synthetic sentences of WMT14's lengths, at
25,000 tokens a step, the paper's, and at 3,125, one GPU's share of that among eight. Tokens are
real target tokens. "Share" is the rate of the weights' GEMMs over the rate that this
device reaches on one large GEMM. Whatever fails or runs out of time is named, and the rest
goes on.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from wmt_like import SHAPES, write_corpus

Result = dict[str, Any]


def peak_flops(device: str) -> float:
    size, dtype = (8192, torch.bfloat16) if device == "cuda" else (1024, torch.float32)
    matrix = torch.randn(size, size, device=device, dtype=dtype)
    for _ in "warm-up", "timed":
        start = time.perf_counter()
        for _repeat in range(30):
            product = matrix @ matrix
        product[0, 0].item()
        seconds = time.perf_counter() - start
    return 30 * 2 * float(size) ** 3 / seconds


def run(command: list[Any], deadline: float) -> str | None:
    """Its output, or None after saying why there is none."""
    try:
        timeout = max(1, deadline - time.monotonic())
        done = subprocess.run(
            list(map(str, command)), capture_output=True, text=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        print(f"out of time: {command}", file=sys.stderr)
        return None
    if done.returncode != 0 or "self-check" in done.stderr:
        print(done.stderr[-2000:], file=sys.stderr)
    return done.stdout if done.returncode == 0 else None


def measure_attend(
    work: Path, shape: str, tokens: int, options: argparse.Namespace, deadline: float
) -> Result | None:
    """The median of five reports, after ten in which the card warms up."""
    out = work / f"{shape}-{tokens}"
    command = ["attend", "train", shape, "--data", work / "data", "--out", out, "--workers", 1]
    command += [
        f"train.batch_tokens={tokens}",
        f"train.device={options.device}",
        "checkpoint.every_epochs=0",
    ]
    command += [f"train.steps={15 * options.steps}", f"train.log_every={options.steps}"]
    if run(command, deadline) is None:
        return None
    reports = [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]
    median: Result = sorted(reports[10:], key=lambda report: report["tokens_per_second"])[2]
    typical_tokens = sorted(report["target_tokens"] for report in reports)[7]
    return median | {"step_seconds": typical_tokens / median["tokens_per_second"]}


def measure_peer(shape: str, options: argparse.Namespace, deadline: float) -> dict[int, Result]:
    command = [
        sys.executable,
        Path(__file__).with_name("torch_peer.py"),
        shape,
        "--tokens",
        *options.tokens,
    ]
    output = run([*command, "--steps", options.steps, "--device", options.device], deadline) or ""
    return {result["tokens"]: result for result in map(json.loads, output.splitlines())}


def describe(result: Result | None, shape: str, peak: float) -> str:
    if result is None:
        return f"{'failed':>9}"
    speed, memory = result["tokens_per_second"], result["peak_memory_bytes"]
    share = speed * SHAPES[shape].flops_a_token() / peak
    gigabytes = f"{memory / 1e9:7.1f}" if memory else f"{'-':>7}"
    return f"{result['step_seconds'] * 1e3:9.1f}{speed:11,.0f}{share:7.0%}{gigabytes}"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["base", "big"])
    parser.add_argument("--tokens", type=int, nargs="+", default=[25_000, 3125])
    parser.add_argument("--steps", type=int, default=20, help="in one timed stretch")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--seconds", type=float, default=3600, help="to give up after")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_corpus(work, pairs=10 * options.steps * max(options.tokens) // 100 + 1000)
        corpus = ["--train", work / "source", work / "target", "--vocab", work]
        run(["attend", "prepare", *corpus, "--out", work / "data"], deadline)
        cases = [(shape, tokens) for shape in options.shapes for tokens in options.tokens]
        ours = {case: measure_attend(work, *case, options, deadline) for case in cases}
    theirs = {shape: measure_peer(shape, options, deadline) for shape in options.shapes}

    peak = peak_flops(options.device)
    card = torch.cuda.get_device_name() if options.device == "cuda" else "CPU"
    print(f"{card}: {peak / 1e12:.3g} TFLOP/s on one large GEMM; PyTorch {torch.__version__}")
    print(f"{'':20}{'ms/step':>9}{'tokens/s':>11}{'share':>7}{'GB':>7}{'ratio':>7}")
    complete = True
    for (shape, tokens), result in ours.items():
        peer = theirs[shape].get(tokens)
        ratio = (
            f"{result['tokens_per_second'] / peer['tokens_per_second']:7.2f}"
            if result and peer
            else ""
        )
        print(f"{shape:5}{tokens:7,} attend {describe(result, shape, peak)}{ratio}")
        print(f"{'':12} peer   {describe(peer, shape, peak)}")
        complete = complete and bool(ratio)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())

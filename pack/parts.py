"""The parts of the pack's check, in the order in which they run: the step times come first."""

import argparse
import csv
import json
import os
import re
import shutil
import sys
import sysconfig
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from runner import Runner, Words

HERE = Path(__file__).resolve().parent
PACK = HERE.parents[2]
TOKENS = 25_000, 3125  # a step of the paper's, and one card's share of that among eight
AT_ONCE = 4  # processes that share the card, where nothing is timed
FEW_THREADS = {"OMP_NUM_THREADS": "1"}  # for those, which would otherwise fight for all the cores


class Check:
    def __init__(self, runner: Runner, options: argparse.Namespace) -> None:
        self.runner = runner
        self.options = options
        self.tokens_a_second: dict[tuple[str, int], float] = {}  # attend's, by shape and tokens

    def find(self, tool: str) -> str | None:
        path = shutil.which(tool, path=self.runner.environment["PATH"])
        if path is None:
            self.runner.say(f"Skipped: {tool} is not installed")
        return path

    def describe_machine(self) -> bool:
        """Returns whether there is a GPU."""
        cards = ""
        if smi := self.find("nvidia-smi"):
            query = "--query-gpu=name,memory.total,driver_version"
            listed = self.runner.run("cards", [smi, query, "--format=csv,noheader"])
            cards = "" if listed.failure else listed.output.strip()
        self.runner.say(cards or "There is no GPU, so only the part `text` runs, on the CPU")
        self.runner.say(
            ", ".join(self.runner.run("version", ["attend", "--version"]).output.splitlines())
        )
        return bool(cards)

    def steps(self) -> None:
        say = self.runner.say
        whole, share = TOKENS
        # The longest comes last, since a slow card may run out of time.
        cases = [("base", whole, "auto"), ("base", share, "auto"), ("big", share, "auto")]
        cases += [("base", whole, "fp16"), ("big", whole, "auto")]
        by_op = None
        say(f"{'':12}{'ms/step':>9}{'tokens/s':>11}{'GB':>7}")
        for shape, tokens, precision in cases:
            command: Words = ["attend", "bench", shape, "--workers", 1, "--json"]
            command += ["--warm-up", 5, "--steps", 15]
            command += [f"train.batch_tokens={tokens}", f"train.precision={precision}"]
            result = self.runner.run(f"steps-{shape}-{tokens}-{precision}", command)
            if result.failure:
                continue
            step = json.loads(result.output)
            self.tokens_a_second.setdefault((shape, tokens), step["tokens_per_second"])
            say(f"{describe_step(shape, tokens, step)}  {step['setup']}")
            for line in result.messages.splitlines():
                if line.startswith("warning"):
                    say(f"  {line}")
            by_op = by_op or step["op_seconds"]
        if by_op:
            times = [f"{op} {1e3 * time:.2f}" for op, time in Counter(by_op).most_common()]
            say(f"The first by op, in ms, with a wait after each: {', '.join(times)}")

    def doctor(self) -> None:
        self.runner.say(self.runner.run("doctor", ["attend", "doctor", "base"]).output.rstrip())

    def text(self) -> None:
        options = self.options
        commands: dict[str, Words] = {"demo": [HERE / "demo.sh", "demo"]}
        if options.train:
            data: Words = ["--train", *options.train, "--valid", *options.valid, "--out", "data"]
            run: Words = ["--data", "data", "--out", "run", "--workers", 1]
            source, reference = options.test
            commands = {
                "prepare": ["attend", "prepare", *data, "--vocab-size", options.vocab_size],
                "train": ["attend", "train", "tiny-fast", *run, *options.set],
                "translate": ["attend", "translate", "run", "--input", source, "--output", "out"],
                "score": ["attend", "score", reference, "--input", "out"],
            }
        for name, command in commands.items():
            result = self.runner.run(f"text-{name}", command)
            if result.failure:
                return
            self.runner.say(f"{name}: {result.seconds:.1f} s")
            if name == "train":
                self.runner.say(
                    "\n".join(re.findall(r"^step .* BLEU .*", result.messages, re.M)[-1:])
                )
        self.runner.say("\n".join(re.findall(r"^BLEU .*", result.output, re.M)))

    def list_tests(self) -> list[str]:
        listing: Words = ["gpu_test", "--gtest_list_tests", f"--gtest_filter={self.options.tests}"]
        names, suite = [], ""
        for line in self.runner.run("test-list", listing).output.splitlines():
            if line.startswith("  "):
                names.append(suite + line.split()[0])
            else:
                suite = line.split(" ")[0]
        return names

    def tests(self) -> None:
        """A process for each, since one CUDA error spoils all that the process does later."""
        names = self.list_tests()
        two_ranks: Words = ["attend-mpirun", "--allow-run-as-root", "--oversubscribe"]
        two_ranks += ["--bind-to", "none", "-np", 2]
        runs = [(name, "alone", Words()) for name in names]
        runs += [(name, "on-two-ranks", two_ranks) for name in names if name.startswith("Ranks.")]

        def run(name: str, how: str, launcher: Words) -> str:
            command = [*launcher, PACK / "bin/gpu_test", f"--gtest_filter={name}"]
            result = self.runner.run(f"test-{name.replace('/', '-')}-{how}", command, **FEW_THREADS)
            if result.failure:
                return "failed"
            return "skipped" if "SKIPPED" in result.output else "passed"

        with ThreadPoolExecutor(AT_ONCE) as pool:
            outcomes = Counter(pool.map(lambda arguments: run(*arguments), runs))
        self.runner.say(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
        if not outcomes["passed"]:
            self.runner.fail("tests", "none passed")

    def sanitizers(self) -> None:
        """LibTorch's allocator would hide an overrun inside its large blocks, so it is off."""
        if not (sanitizer := self.find("compute-sanitizer")):
            return
        names = [name for name in self.list_tests() if "Kernel." in name and "library" not in name]

        def run(tool: str) -> None:
            # initcheck must see the libraries' kernels too, or it misses what they initialize. And
            # racecheck crashes in those of cuBLAS that it is told to leave out.
            sees_all = tool in ("initcheck", "racecheck")
            only_ours = [] if sees_all else ["--kernel-name", "kns=6attend7kernels"]
            command: Words = [sanitizer, "--tool", tool, *only_ours, "--error-exitcode", 1]
            command += [PACK / "bin/gpu_test", f"--gtest_filter={':'.join(names)}"]
            variables = {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1", "ATTEND_TRIALS": "2", **FEW_THREADS}
            if tool == "initcheck":
                variables["ATTEND_UNDER_INITCHECK"] = "1"
            result = self.runner.run(tool, command, **variables)
            if not result.failure:
                self.runner.say(f"{tool}: clean on {len(names)} tests")

        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(run, ["memcheck", "racecheck", "synccheck", "initcheck"]))

    def gemms(self) -> None:
        self.runner.say(self.runner.run("gemms", ["attend-bench-gpu-gemms"]).output.rstrip())

    def kernels(self) -> None:
        """Each kernel of one replayed step of base, by Nsight Compute."""
        if not (ncu := self.find("ncu")):
            return
        command: Words = [ncu, "--profile-from-start", "off", "--target-processes", "all"]
        command += ["--clock-control", "none", "--cache-control", "none", "--metrics"]
        command += ["gpu__time_duration.sum,dram__bytes_read.sum,dram__bytes_write.sum"]
        command += ["--csv", "--print-units", "base"]
        command += ["attend", "bench", "base", "--workers", 1, "--warm-up", 1, "--steps", 1]
        result = self.runner.run("kernels", command)
        if not result.failure:
            self.runner.say(describe_kernels(result.output))

    def peer(self) -> None:
        """A bf16 torch.compile loop. It comes last, since compiling it takes longest."""
        header = Path(sysconfig.get_path("include")) / "Python.h"
        compiles = header.exists() and shutil.which(os.getenv("CC", "gcc"))
        if not compiles:
            self.runner.say("UNCOMPILED, since Triton needs a C compiler and Python.h")
        variables = {} if compiles else {"TORCHDYNAMO_DISABLE": "1"}
        self.runner.say(f"{'':12}{'ms/step':>9}{'tokens/s':>11}{'GB':>7}")
        for shape in "base", "big":
            command: Words = [sys.executable, HERE / "torch_peer.py", shape, "--tokens", *TOKENS]
            command += ["--steps", 20, "--device", "cuda"]
            result = self.runner.run(f"peer-{shape}", command, **variables)
            for step in map(json.loads, result.output.splitlines()):
                line = describe_step(shape, step["tokens"], step)
                if ours := self.tokens_a_second.get((shape, step["tokens"])):
                    line += f"  attend is {ours / step['tokens_per_second']:.2f} times as fast"
                self.runner.say(line)


def describe_step(shape: str, tokens: int, step: dict[str, float]) -> str:
    speed = f"{1e3 * step['step_seconds']:9.1f}{step['tokens_per_second']:11,.0f}"
    return f"{shape:5}{tokens:7,}{speed}{step['peak_memory_bytes'] / 1e9:7.1f}"


def describe_kernels(report: str) -> str:
    """ncu's table has a row for each launch and metric, among messages and attend's own output."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for row in csv.DictReader(line for line in report.splitlines() if line.startswith('"')):
        kernel = totals[row["Kernel Name"].removeprefix("void ").split("(")[0][-70:]]
        is_time = row["Metric Name"].startswith("gpu__time")
        kernel["nanoseconds" if is_time else "bytes"] += int(
            float(row["Metric Value"].replace(",", ""))
        )
        kernel["launches"] += is_time
    if not totals:
        raise ValueError("ncu measured no kernel")
    lines = [f"{'ms':>7}{'launches':>10}{'TB/s':>6}"]
    for name, kernel in sorted(totals.items(), key=lambda item: -item[1]["nanoseconds"]):
        rate = kernel["bytes"] / kernel["nanoseconds"] / 1e3
        lines.append(
            f"{kernel['nanoseconds'] / 1e6:7.3f}{kernel['launches']:10}{rate:6.2f}  {name}"
        )
    return "\n".join(lines)


class Part(NamedTuple):
    run: Callable[[Check], None]
    seconds: int  # its share of the time, by what it takes on an H100


PARTS = {
    "steps": Part(Check.steps, 90),
    "doctor": Part(Check.doctor, 10),
    "text": Part(Check.text, 30),
    "tests": Part(Check.tests, 50),
    "sanitizers": Part(Check.sanitizers, 100),
    "gemms": Part(Check.gemms, 10),
    "kernels": Part(Check.kernels, 30),
    "peer": Part(Check.peer, 240),
}

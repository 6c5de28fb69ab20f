"""Checks and times attend on this host's GPU, in under ten minutes, going on past a failure.

It leaves summary.txt and logs.tar.gz in FOLDER. Without a GPU it only trains, on the CPU.
"""

import argparse
import importlib.util
import os
import sys
import tempfile
import time
from pathlib import Path

from parts import PACK, PARTS, Check
from runner import Runner


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="check.sh", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default="attend-check", metavar="FOLDER")
    parser.add_argument(
        "--parts",
        type=lambda text: text.split(","),
        default=list(PARTS),
        help=f"some of {','.join(PARTS)}",
    )
    parser.add_argument("--seconds", type=float, default=560, help="for all parts together")
    for name in "train", "valid", "test":
        parser.add_argument(
            f"--{name}",
            nargs=2,
            type=os.path.abspath,
            metavar=("SRC", "TGT"),
            help="text for the part `text`; by default it runs the demo",
        )
    parser.add_argument("--vocab-size", type=int, default=8000, help="for that text")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="changes tiny-fast for that text",
    )
    parser.add_argument("--tests", default="*", metavar="FILTER", help="GoogleTest's filter")
    options = parser.parse_args()
    if unknown := [name for name in options.parts if name not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}': choose among {', '.join(PARTS)}")
    texts = [options.train, options.valid, options.test]
    if any(texts) and not all(texts):
        parser.error("give --train, --valid and --test together")
    for file in (file for files in texts for file in files or []):
        if not os.path.isfile(file):
            parser.error(f"{file} is no file")
    return options


def environment() -> dict[str, str]:
    """With the pack's programs, and the wheel's LibTorch, cuBLAS and NCCL."""
    torch = importlib.util.find_spec("torch")
    if torch is None or torch.origin is None:
        print(
            f"error: {sys.executable} has no PyTorch: set PYTHON to one that has the wheel",
            file=sys.stderr,
        )
        sys.exit(2)
    wheels = Path(torch.origin).parents[1]

    def before(name: str, *folders: Path) -> str:
        return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(name)]))

    prefixes = ["OPAL_PREFIX", "PRTE_PREFIX", "PMIX_PREFIX"]  # gpu_test does not set them itself
    return {
        **os.environ,
        **dict.fromkeys(prefixes, str(PACK / "libexec/attend")),
        "PATH": before("PATH", PACK / "bin") + ":/usr/local/cuda/bin",
        "LD_LIBRARY_PATH": before(
            "LD_LIBRARY_PATH", wheels / "torch/lib", *wheels.glob("nvidia/*/lib")
        ),
    }


def run_parts(runner: Runner, options: argparse.Namespace) -> None:
    end = time.monotonic() + options.seconds
    check = Check(runner, options)
    runner.deadline = end
    has_gpu = check.describe_machine()
    chosen = [name for name in PARTS if name in options.parts and (has_gpu or name == "text")]
    for place, name in enumerate(chosen):
        # What a part leaves of its share goes to the later ones.
        start = time.monotonic()
        shares = [PARTS[later].seconds for later in chosen[place:]]
        runner.deadline = start + (end - start) * shares[0] / sum(shares)
        runner.say(f"\n== {name}")
        try:
            PARTS[name].run(check)
        except Exception as error:  # as from a tool that prints something unforeseen
            runner.fail(name, repr(error))
        runner.say(f"({time.monotonic() - start:.0f} s)")
        runner.archive_logs()


def main() -> int:
    options = read_options()
    with tempfile.TemporaryDirectory() as work:
        runner = Runner(options.folder.resolve(), Path(work), environment())
        run_parts(runner, options)
        runner.archive_logs()
    runner.say(f"\nFailed: {', '.join(runner.failures)}" if runner.failures else "\nAll passed")
    return 1 if runner.failures else 0


if __name__ == "__main__":
    sys.exit(main())

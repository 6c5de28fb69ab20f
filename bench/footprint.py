"""What a run costs beside its arithmetic, on two CPU ranks.

./run exec python bench/footprint.py [memory] [save] [growth]

memory  peak memory of a rank while `base` takes 25,000-token steps on Europarl
save    how long saving `base` stalls training, beside a plain copy of the state
growth  resident memory of `tiny`'s ranks at steps 200 and 2,000
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import corpus_folder, prepare_multi30k, reports, run


def europarl(work: Path) -> Path:
    data, texts = work / "europarl", corpus_folder("europarl")
    if not data.exists():
        run(
            "attend",
            "prepare",
            "--train",
            texts / "de-en.en.gz",
            texts / "de-en.de.gz",
            "--out",
            data,
        )
    return data


def training(config: str, data: Path, out: Path, *settings: str) -> list[str]:
    return [
        "attend",
        "train",
        config,
        "--data",
        str(data),
        "--out",
        str(out),
        "--workers",
        "2",
        *settings,
    ]


def watch_ranks(command: list[str], out: Path, field: str) -> dict[int, int]:
    """For each reported step, the largest of the ranks' `field` in /proc meanwhile, in bytes."""
    largest: dict[int, int] = {}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as launcher:
        while launcher.poll() is None:
            time.sleep(0.1)
            try:
                step = max((report["step"] for report in reports(out)), default=0)
                [mpirun] = (
                    Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
                )
                for rank in Path(f"/proc/{mpirun}/task/{mpirun}/children").read_text().split():
                    [kilobytes] = re.findall(
                        rf"{field}:\s+(\d+)", Path(f"/proc/{rank}/status").read_text()
                    )
                    largest[step] = max(largest.get(step, 0), 1024 * int(kilobytes))
            except (OSError, ValueError):  # the ranks are starting or ending
                continue
    if launcher.returncode != 0:
        sys.exit(f"{command} failed")
    return largest


def memory(work: Path) -> None:
    out = work / "memory"
    command = training("base", europarl(work), out, "train.steps=2", "train.log_every=1")
    peak = max(watch_ranks(command, out, "VmHWM").values())
    last = reports(out)[-1]
    print(
        f"base: {last['source_tokens']} + {last['target_tokens']} tokens a step, "
        f"{last['tokens_per_second']:.0f} tokens/s, at most {peak / 1e9:.2f} GB a rank"
    )


def copy_seconds(size: int) -> float:
    source, copy = memoryview(b"x" * size), memoryview(bytearray(b"y") * size)
    seconds = []
    for _ in range(9):
        start = time.perf_counter()
        copy[:] = source
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def save(work: Path) -> None:
    out = work / "save"
    settings = [
        "train.batch_tokens=600",
        "train.steps=20",
        "checkpoint.every_steps=5",
        "checkpoint.keep=1",
    ]
    log = run(*training("base", europarl(work), out, *settings)).stderr
    stalls = [float(seconds) for seconds in re.findall(r"stood still for (\S+) s", log)][1:]
    size = sum(shard.stat().st_size for shard in out.glob("checkpoints/*/shard-*"))
    with ProcessPoolExecutor(2) as pool:
        copy = max(pool.map(copy_seconds, [size] * 2))
    print(f"base: saves after the first stall training for {stalls} s")
    print(f"copying the {size / 1e6:.0f} MB of state, on both cores at once, takes {copy:.3f} s")
    print(f"the longest stall is {max(stalls) / copy:.2f} times that")


def growth(work: Path) -> None:
    out = work / "growth"
    prepare_multi30k(work / "multi30k")
    settings = [
        "train.steps=2020",
        "train.log_every=10",
        "train.batch_tokens=400",
        "train.valid_every=0",
    ]
    command = training("tiny", work / "multi30k", out, *settings, "checkpoint.every_steps=50")
    resident = watch_ranks(command, out, "VmRSS")
    early, late = resident[200], resident[2000]
    print(f"tiny: {early / 1e6:.1f} MB at step 200 and {late / 1e6:.1f} MB at step 2,000")
    print(f"that is {late / early - 1:+.1%}")


if __name__ == "__main__":
    parts = {"memory": memory, "save": save, "growth": growth}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))

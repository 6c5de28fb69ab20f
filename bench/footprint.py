"""What a run costs beside its arithmetic, on two CPU ranks unless it says otherwise.

./run exec python bench/footprint.py [memory] [sharding] [save] [growth] [heap]

memory    peak memory of a rank while `base` takes 25,000-token steps on Europarl
sharding  the same on four ranks and short steps, over a save and a resume, sharded and not
save      how long saving `base` stalls training, beside a plain copy of the state
growth    resident memory of `tiny`'s ranks at steps 200 and 2,000
heap      the speed of `attend bench` with the tuned heap and with ATTEND_TUNE_HEAP=0
"""

import json
import re
import shutil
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


def training(config: str, data: Path, out: Path, *settings: str, ranks: int = 2) -> list[str]:
    return [
        "attend",
        "train",
        config,
        "--data",
        str(data),
        "--out",
        str(out),
        "--workers",
        str(ranks),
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


def sharding(work: Path) -> None:
    peaks = {}
    for sharded in "false", "true":
        out = work / "sharding"
        settings = f"comm.shard_optimizer={sharded}", "train.batch_tokens=600", "train.log_every=1"
        commands = [
            training("base", europarl(work), out, *settings, f"train.steps={steps}", ranks=4)
            for steps in (2, 4)
        ]
        peaks[sharded] = max(max(watch_ranks(each, out, "VmHWM").values()) for each in commands)
        weights = 4 * json.loads(run("attend", "inspect", out, "--json").stdout)["parameters"]
        shutil.rmtree(out)
        print(f"base, comm.shard_optimizer={sharded}: at most {peaks[sharded] / 1e6:.0f} MB a rank")
    saved = peaks["false"] - peaks["true"]
    print(f"sharding saves {saved / weights:.2f} times the weights' {weights / 1e6:.0f} MB")


def heap(_work: Path) -> None:
    def speed(command: str, tuned: str) -> float:
        output = run(*command.split(), env={"ATTEND_TUNE_HEAP": tuned}).stdout
        return float(json.loads(output)["tokens_per_second"])

    for case in "tiny --vocab-size 8000 --steps 20", "base train.batch_tokens=1500 --steps 2":
        command = f"attend bench {case} --workers 2 train.device=cpu --json"
        ratios = sorted(speed(command, "1") / speed(command, "0") for _ in range(3))
        print(f"{case}: {ratios[1]:.2f} times as fast ({ratios[0]:.2f} to {ratios[2]:.2f})")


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
    parts = {part.__name__: part for part in (memory, sharding, save, growth, heap)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))

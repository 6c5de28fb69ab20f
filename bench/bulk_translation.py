"""Translating in bulk: two ranks beside one, and a long text through five kills.

    ./run exec python bench/bulk_translation.py MODEL FOLDER [speed] [kills]

MODEL translates from English. The text is Multi30k's training sources, over and over.

speed  beam 4 on 16,000 lines, by one rank of one core and by two, in turn
kills  samples for 200,000 lines on two ranks, unbroken and then with a rank killed five times
"""

import gzip
import itertools
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from common import corpus_folder, run
from trainers.processes import Command, family, started

KILLS = 5


def write_text(file: Path, lines: int) -> Path:
    sources = gzip.decompress((corpus_folder("multi30k") / "train.en.gz").read_bytes())
    file.write_bytes(b"".join(itertools.islice(itertools.cycle(sources.splitlines(True)), lines)))
    return file


def speed(model: Path, work: Path) -> None:
    command = "attend", "translate", model, "--input", write_text(work / "short", 16_000)
    ratios = []
    for _ in range(3):
        seconds = []
        for workers in 1, 2:
            start = time.monotonic()
            run(*command, "--threads", 1, "--workers", workers, "--output", work / f"by-{workers}")
            seconds.append(time.monotonic() - start)
        ratios.append(seconds[0] / seconds[1])
        same = (work / "by-1").read_bytes() == (work / "by-2").read_bytes()
        print(f"{seconds[0]:.1f} s and {seconds[1]:.1f} s; the same output: {same}", flush=True)
    print(f"ratio: {statistics.median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f})")


def lines_done(output: Path) -> int:
    status = output.with_name(f"{output.name}.partial") / "status.json"
    return int(json.loads(status.read_text())["lines"]) if status.exists() else 0


def kills(model: Path, work: Path) -> None:
    lines = 200_000
    command = ["attend", "translate", model, "--input", write_text(work / "long", lines)]
    command += ["--sample", "--top-k", 10, "--workers", 2, "--output"]
    start = time.monotonic()
    with started([Command([*command, work / "unbroken"])], work) as job:
        peaks = []
        while job.is_running():
            peaks.append((lines_done(work / "unbroken"), job.peak_memory()))
            time.sleep(1)
    pace = lines / (time.monotonic() - start)
    early, late = (max(peak for done, peak in peaks if done <= n) for n in (lines // 10, lines))
    print(f"{pace:.0f} lines a second; {early >> 20} MiB after a tenth, {late >> 20} at the end")

    output, chance = work / "killed", random.Random(1)
    words = list(map(str, [*command, output]))
    for kill in range(1, KILLS + 1):
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
            while lines_done(output) < lines * kill // (KILLS + 1):
                if process.poll() is not None:
                    sys.exit(f"error: attend ended with status {process.returncode}")
                time.sleep(0.01)
            recorded, pause = lines_done(output), chance.uniform(0, 4000 / pace)
            time.sleep(pause)
            os.kill(chance.choice(family(process.pid)[2:]), signal.SIGKILL)
        lost = max(recorded + pause * pace - lines_done(output), 0)
        print(
            f"killed after line {lines_done(output)} and an estimated {lost:.0f} more", flush=True
        )
    run(*words)
    print(f"the same output: {output.read_bytes() == (work / 'unbroken').read_bytes()}")


if __name__ == "__main__":
    parts = {"speed": speed, "kills": kills}
    if len(sys.argv) < 3 or set(sys.argv[3:]) - parts.keys():
        sys.exit(__doc__)
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[3:] or parts:
        parts[name](Path(sys.argv[1]), Path(sys.argv[2]))

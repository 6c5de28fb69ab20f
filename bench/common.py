"""What the benchmarks share: finding the corpora, running attend, and reading its reports."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def corpus_folder(name: str) -> Path:
    folder = Path(os.environ.get("ATTEND_DATA", ROOT.parent / "shared" / "data")) / name
    if not folder.is_dir():
        sys.exit(f"{folder} does not exist: set ATTEND_DATA to the folder that holds {name}/")
    return folder


def run(*command: object, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """Ends the benchmark if the command fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | (env or {}))
    if done.returncode != 0:
        sys.exit(f"error: {shlex.join(words)} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return done


def reports(run_folder: Path) -> list[dict[str, Any]]:
    lines = map(json.loads, (run_folder / "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if line["kind"] == "train"]


def prepare_multi30k(out: Path) -> None:
    texts = corpus_folder("multi30k")
    train, valid = ([texts / f"{part}.en.gz", texts / f"{part}.de.gz"] for part in ("train", "val"))
    run(
        "attend",
        "prepare",
        "--train",
        *train,
        "--valid",
        *valid,
        "--vocab-size",
        8000,
        "--out",
        out,
    )

"""What the benchmarks share: finding the corpora, running attend, and reading its reports."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
ENVS = Path(os.environ.get("ATTEND_ENVS", ROOT / ".envs")).resolve()


def corpus_folder(name: str) -> Path:
    folder = Path(os.environ.get("ATTEND_DATA", ROOT.parent / "shared" / "data")) / name
    if not folder.is_dir():
        sys.exit(f"{folder} does not exist: set ATTEND_DATA to the folder that holds {name}/")
    return folder


def run(
    *command: object, env: dict[str, str] | None = None, status: int = 0
) -> subprocess.CompletedProcess[str]:
    """Ends the benchmark if the command ends with another status."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | (env or {}))
    if done.returncode != status:
        output = (done.stdout + done.stderr)[-3000:]
        sys.exit(f"error: {shlex.join(words)} ended with status {done.returncode}:\n{output}")
    return done


def reports(run_folder: Path) -> list[dict[str, Any]]:
    lines = map(json.loads, (run_folder / "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if line["kind"] == "train"]


def prepare_multi30k(out: Path, language: str = "de", pieces: int | str = 8000) -> None:
    texts = corpus_folder("multi30k")
    train, valid = (
        [texts / f"{part}.{side}.gz" for side in ("en", language)] for part in ("train", "val")
    )
    sets = "--train", *train, "--valid", *valid
    run("attend", "prepare", *sets, "--vocab-size", pieces, "--out", out)


def install_environment(name: str, pip_dependencies: bool = False) -> bool:
    """Creates ENVS/NAME from env/NAME.yml, unless it is up to date. Returns whether that worked."""
    script = 'source "$root/env/install.sh" && install_env "$0"'
    variables = {
        "root": str(ROOT),
        "ATTEND_ENVS": str(ENVS),
        "PIP_NO_DEPS": str(int(not pip_dependencies)),
    }
    return subprocess.run(["bash", "-c", script, name], env=os.environ | variables).returncode == 0

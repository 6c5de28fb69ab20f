"""Drives the real binary, which `./run test` puts on PATH."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def attend(*arguments, status=0, stdin=None, prefix=(), env=None):
    """Runs attend and checks its exit status. `stdin` is bytes; the output is decoded."""
    result = subprocess.run(
        [*prefix, "attend", *map(str, arguments)],
        input=stdin or b"",
        capture_output=True,
        timeout=900,
        env={**os.environ, **(env or {})},
    )
    result.stdout = result.stdout.decode()
    result.stderr = result.stderr.decode(errors="replace")
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture(scope="session")
def real_data():
    """The folder of public corpora, which are not part of the project."""
    folder = Path(os.environ.get("ATTEND_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real corpora in {folder}: set ATTEND_DATA")
    return folder

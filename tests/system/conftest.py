"""Drives the real binary, which `./run test` puts on PATH."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_collection_modifyitems(items):
    if not os.environ.get("ATTEND_THOROUGH"):
        items[:] = [item for item in items if not item.get_closest_marker("thorough")]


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


def first_lines(file, count):
    return b"".join(file.read_bytes().splitlines(keepends=True)[:count])


def environment(name):
    """The folder of env/NAME.yml, which is installed if need be, by one test at a time."""
    install = 'root=$PWD; source env/install.sh; install_env "$0"; echo "$envs/$0"'
    command = ["flock", "env", "bash", "-c", install, name]
    return Path(subprocess.check_output(command, cwd=ROOT, text=True).strip())


@pytest.fixture(scope="session")
def real_data():
    """The folder of public corpora, which are not part of the project."""
    folder = Path(os.environ.get("ATTEND_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real corpora in {folder}: set ATTEND_DATA")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The demo's synthetic text."""
    folder = tmp_path_factory.mktemp("text") / "corpus"
    subprocess.run(["attend-demo-corpus", folder], check=True, capture_output=True)
    return folder


def prepare_part(corpus, folder, pairs, valid_pairs=20, vocabulary=("--vocab-size", 500)):
    """Prepares the first pairs of the synthetic text, and returns the data's folder."""
    folder.mkdir(exist_ok=True)
    arguments = []
    for name, count in ("train", pairs), ("valid", valid_pairs):
        arguments.append(f"--{name}")
        for language in "en", "de":
            lines = (corpus / f"{name}.{language}").read_text().splitlines(keepends=True)
            arguments.append(folder / f"{name}.{language}")
            arguments[-1].write_text("".join(lines[:count]))
    attend("prepare", *arguments, *vocabulary, "--out", folder / "data")
    return folder / "data"


@pytest.fixture(scope="session")
def data(corpus, tmp_path_factory):
    """So few pairs that an epoch ends within 20 steps."""
    return prepare_part(corpus, tmp_path_factory.mktemp("small"), pairs=300)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder and the output of the demo, which all processes of one `./run test` share."""
    folder = Path(os.environ.get("ATTEND_TESTS_DEMO") or tmp_path_factory.mktemp("demo"))
    output = folder / "output.txt"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            done = subprocess.run([ROOT / "demo/demo.sh", folder], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            output.write_text(done.stdout)
    return folder, output.read_text()

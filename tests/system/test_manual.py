"""The manual's commands, as they are written there, on a little synthetic text."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT, attend
from runs import status, train

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What stands in for the checkout's script. Downloads come from a mirror, and the tests run already.
RUN = """#!/usr/bin/env bash
[[ $1 != test ]] || exit 0
[[ ${3:-} != fetch ]] || set -- "$@" --mirror mirror --skip-checksums
exec "$checkout/run" "$@"
"""


def commands_of(page):
    prose = re.sub(r"```.*?```", "", (ROOT / page).read_text(), flags=re.S)
    return "\n".join(re.findall(r"^    .*", prose, re.M))


def first_lines(file, count):
    return b"".join(file.read_bytes().splitlines(keepends=True)[:count])


@pytest.fixture
def follow(corpus, tmp_path):
    """Runs a page where the checkout's own names are taken, as they are for its reader."""
    for entry in ROOT.iterdir():
        if entry.is_dir() and not entry.name.startswith("my-") and entry.name != "mirror":
            (tmp_path / entry.name / "taken").mkdir(parents=True)
    (tmp_path / "run").write_text(RUN)
    (tmp_path / "run").chmod(0o755)
    (tmp_path / "mirror").mkdir()
    for side in "en", "de":
        for names, part, count in (
            (["train", "domain"], "train", 200),
            (["val"], "valid", 10),
            (["test", "test_2016_flickr"], "test", 10),
        ):
            text = first_lines(corpus / f"{part}.{side}", count)
            for name in names:
                (tmp_path / f"{name}.{side}").write_bytes(text)
                (tmp_path / "mirror" / f"{name}.{side}.gz").write_bytes(gzip.compress(text))

    def run(page):
        flavor = Path(shutil.which("attend")).parents[1].name
        variables = os.environ | {"checkout": str(ROOT), "ATTEND_FLAVOR": flavor}
        command = ["bash", "-exc", commands_of(page)]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "BLEU" in done.stdout
        assert status(tmp_path / "my-run")["state"] == "done"
        assert (tmp_path / "my-test.de").read_text().count("\n") == 10

    return run


@pytest.mark.slow
def test_the_readme(follow):
    follow("README.md")


@pytest.mark.slow
def test_the_page_on_ones_own_data(follow, tmp_path):
    follow("docs/own-data.md")
    assert (tmp_path / "my-marian" / "model.safetensors").exists()


def test_the_h5py_example_averages_as_attend_does(data, tmp_path):
    train(data, tmp_path / "my-run", "train.steps=4", "checkpoint.every_steps=1", ranks=2)
    attend("average", tmp_path / "my-run", "--last", 3, "--out", tmp_path / "model")
    example = re.search(r"```python(.*?)```", (ROOT / "docs/formats.md").read_text(), re.S)[1]
    subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True)
    with (
        h5py.File(tmp_path / "averaged.h5") as found,
        h5py.File(tmp_path / "model/model.h5") as ours,
    ):
        assert found.keys() == ours.keys()
        assert all(np.allclose(found[name], ours[name], atol=1e-6, rtol=0) for name in ours)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_settings_exist(page):
    text = page.read_text()
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in headings]
    table = (ROOT / "docs" / "configuration.md").read_text()
    for key in re.findall(r"`((?:model|train|comm|checkpoint)\.\w+)[`=]", text):
        assert f"| `{key}` |" in table or key.endswith((".h5", ".log", ".safetensors"))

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
from conftest import ROOT, attend, environment, first_lines
from runs import inspect, status, train

# The same for the pages that assume an installed attend.
ATTEND = """
attend() { if [[ $1 = fetch ]]; then ./run exec attend "$@"; else command attend "$@"; fi; }
"""

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What stands in for the checkout's script. Downloads come from a mirror. The tests run already,
# and one of them is the demo.
RUN = """#!/usr/bin/env bash
[[ $1 != test ]] || exit 0
[[ $1 != demo || -n ${ATTEND_THOROUGH:-} ]] || exit 0
[[ ${3:-} != fetch ]] || set -- "$@" --mirror mirror --skip-checksums
exec "$checkout/run" "$@"
"""


def commands_of(page):
    prose = re.sub(r"```.*?```", "", (ROOT / page).read_text(), flags=re.S)
    return "\n".join(re.findall(r"^    .*", prose, re.M))


def example_of(page):
    return re.search(r"```python(.*?)```", (ROOT / page).read_text(), re.S)[1]


@pytest.fixture(scope="module")
def desk(corpus, tmp_path_factory):
    """A reader's folder, where the checkout's own names are taken."""
    folder = tmp_path_factory.mktemp("desk")
    for entry in ROOT.iterdir():
        if entry.is_dir() and not entry.name.startswith("my-") and entry.name != "mirror":
            (folder / entry.name / "taken").mkdir(parents=True)
    (folder / "run").write_text(RUN)
    (folder / "run").chmod(0o755)
    (folder / "mirror").mkdir()
    for side, language in ("en", "en"), ("de", "de"), ("fr", "de"):
        for names, part, count in (
            (["train", "domain", "mono", "crawl"], "train", 200),
            (["val"], "valid", 10),
            (["test", "test_2016_flickr"], "test", 10),
        ):
            text = first_lines(corpus / f"{part}.{language}", count)
            for name in names:
                (folder / f"{name}.{side}").write_bytes(text)
                (folder / "mirror" / f"{name}.{side}.gz").write_bytes(gzip.compress(text))
    sides = (first_lines(corpus / f"train.{side}", 1300).splitlines() for side in ("en", "de"))
    (folder / "deu.txt").write_bytes(
        b"".join(b"%s\t%s\n" % pair for pair in zip(*sides, strict=True))
    )
    return folder


def follow(page, folder):
    flavor = Path(shutil.which("attend")).parents[1].name
    variables = {"checkout": str(ROOT), "ATTEND_FLAVOR": flavor, "HF_HUB_OFFLINE": "1"}
    command = ["bash", "-exc", ATTEND + commands_of(page)]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "BLEU" in done.stdout
    assert status(folder / "my-run")["state"] == "done"
    assert (folder / "my-test.de").read_text().count("\n") == 10


@pytest.fixture(scope="module")
def readme_followed(desk, tmp_path_factory):
    folder = shutil.copytree(desk, tmp_path_factory.mktemp("readme") / "desk")
    follow("README.md", folder)
    return folder


@pytest.fixture
def after_readme(readme_followed, tmp_path):
    return shutil.copytree(readme_followed, tmp_path / "desk")


@pytest.mark.slow
def test_the_page_on_ones_own_data(desk, tmp_path):
    folder = shutil.copytree(desk, tmp_path / "desk")
    follow("docs/own-data.md", folder)
    python = environment("ecosystem") / "bin" / "python"
    subprocess.run([python, "-c", example_of("docs/ecosystem.md")], cwd=folder, check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "run", "sets"),
    [
        ("adapting", "my-mixed", ["tatoeba", "captions", "mean"]),
        ("multilingual", "my-multi", ["de", "fr", "mean"]),
        ("filtering", "my-clean-run", ["valid"]),
        ("aligning", "my-guided", ["valid"]),
        ("real-input", "my-run", ["valid"]),
        ("back-translation", "my-better", ["real"]),
    ],
)
def test_a_page_that_goes_on_from_the_readme(after_readme, page, run, sets):
    follow(f"docs/{page}.md", after_readme)
    found = inspect(after_readme / run)
    assert found["status"]["state"] == "done"
    assert [one["set"] for one in found["validation"]] == sets


@pytest.mark.slow
def test_the_page_on_distilling(after_readme):
    follow("docs/distilling.md", after_readme)
    assert (after_readme / "my-firefox" / "model.intgemm.alphas.bin").exists()
    assert inspect(after_readme / "my-tuned")["model"]["decoder_kind"] == "ssru"


def test_the_h5py_example_averages_as_attend_does(data, tmp_path):
    train(data, tmp_path / "my-run", "train.steps=4", "checkpoint.every_steps=1", ranks=2)
    attend("average", tmp_path / "my-run", "--last", 3, "--out", tmp_path / "model")
    subprocess.run([sys.executable, "-c", example_of("docs/formats.md")], cwd=tmp_path, check=True)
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
    for key in re.findall(r"`((?:model|train|noise|comm|checkpoint)\.\w+)[`=]", text):
        assert f"| `{key}` |" in table or key.endswith((".h5", ".log", ".npz", ".safetensors"))

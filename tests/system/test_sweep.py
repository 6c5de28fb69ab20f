"""`attend sweep`, `attend report`, and the events, with TensorBoard's reader as the judge."""

import json
import shutil
from html.parser import HTMLParser

import pytest
from conftest import attend
from runs import SMALL, column, inspect, metrics, saved_steps, train
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

SWEEP = """
common: {extends: tiny, train: {steps: 4}}
variations:
  plain:
  "<b>one head": {model.heads: 1, model: {d_k: 4}}
"""


def sweep(folder, data, *arguments, **options):
    settings = *SMALL, "train.valid_every=2"
    paths = folder / "sweep.yaml", "--data", data, "--out", folder / "out"
    return attend("sweep", *paths, *settings, *arguments, **options)


@pytest.fixture(scope="module")
def swept(data, tmp_path_factory):
    """A sweep whose first run was stopped once."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "sweep.yaml").write_text(SWEEP)
    stopped = sweep(folder, data, "train.time_limit_minutes=1e-9", status=75)
    assert "| plain | stopped | 1 |" in stopped.stdout and "| waiting |" in stopped.stdout
    sweep(folder, data, "train.time_limit_minutes=0")
    return folder


def test_the_table_is_that_of_the_runs(swept, data):
    again = sweep(swept, data, "--json")
    assert again.stderr == ""
    rows = json.loads(again.stdout)
    assert rows[0]["parameters"] > rows[1]["parameters"]
    for row in rows:
        run = swept / "out" / row["name"]
        last = metrics(run, "valid")[-1]
        assert (row["state"], row["step"]) == ("done", 4)
        assert row["parameters"] == inspect(run)["parameters"]
        assert (row["perplexity"], row["bleu"]) == (last["perplexity"], last["bleu"])


@pytest.mark.slow
def test_a_sweep_keeps_its_command_lines_settings_and_follows_its_file(data, tmp_path):
    def settings_after(variation, *arguments):
        (tmp_path / "sweep.yaml").write_text(
            f"common: {{extends: tiny}}\nvariations: {{a: {variation}}}"
        )
        sweep(tmp_path, data, *arguments)
        return (tmp_path / "out" / "a" / "config.yaml").read_text()

    first = settings_after("{train.steps: 1, train.clip_norm: 2}", "checkpoint.keep=0")
    assert "clip_norm: 2" in first and " keep: 0" in first
    second = settings_after("{train.steps: 2}")
    assert "clip_norm: 0" in second and " keep: 0" in second and " steps: 2" in second


@pytest.mark.parametrize(
    ("variation", "cause"),
    [("b: {model.head: 1}", "'b'"), ("b: {model.heads: 5}", "'b'"), ("../b:", "folder")],
)
def test_a_mistake_is_found_before_any_training(data, tmp_path, variation, cause):
    (tmp_path / "sweep.yaml").write_text(f"{SWEEP}  {variation}\n")
    assert cause in sweep(tmp_path, data, status=2).stderr
    assert not (tmp_path / "out").exists()


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes).get("class")))
        assert not dict(attributes).keys() & {"src", "href"}

    def handle_data(self, data):
        self.text.append(data.strip())


def test_the_report_shows_both_runs_and_keeps_text_as_text(swept, data, tmp_path):
    runs = swept / "out" / "plain", swept / "out" / "<b>one head"
    sentence = "A <script>alert('&amp;')</script> cat"
    attend("report", *runs, "--sentence", sentence, "--out", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert not {"script", "b"} & {tag for tag, _ in page.tags}
    assert {sentence, str(runs[1])} <= set(page.text)
    assert (data / "valid.target.txt").read_text().splitlines()[0] in page.text
    assert attend("translate", runs[0], stdin=sentence.encode()).stdout.strip() in page.text
    assert page.tags.count(("polyline", None)) == 7 * 2
    assert page.tags.count(("path", "restart")) == 7
    assert page.tags.count(("svg", None)) == 7 + (1 + 2 * 2) * (4 + 1)
    assert "not a report" in attend("report", *runs, "--out", swept / "sweep.yaml", status=2).stderr


def test_tensorboard_reads_each_step_once(data, tmp_path):
    run, settings = tmp_path / "run", ("checkpoint.every_steps=3", "train.valid_every=3")
    train(data, run, *settings, "train.steps=6")
    shutil.rmtree(run / "checkpoints" / "step-00000006")
    train(data, run, *settings, "train.steps=7", "train.peak_lr=0.1")
    assert saved_steps(run) == [3, 6, 7]
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    losses = events.Scalars("train/loss")
    assert [event.step for event in losses] == column(run, "step") == list(range(1, 8))
    assert [event.value for event in losses] == pytest.approx(column(run, "loss"))
    assert [event.step for event in events.Scalars("valid/bleu")] == [3, 6, 7]

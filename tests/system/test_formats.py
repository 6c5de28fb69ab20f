"""What a release stored opens, whole, in every later one: tests/fixtures/ has each version."""

import gzip
import json
import shutil

import h5py
import pytest
from conftest import ROOT, attend
from runs import column, inspect, metrics, saved_steps

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("version", ["v1"])
def test_stored_data_runs_and_models_open_and_go_on(version, tmp_path):
    folder = shutil.copytree(FIXTURES / version, tmp_path / version)
    expected = json.loads((folder / "expected.json").read_text())
    assert inspect(folder / "data", "--verify")["content_hash"] == expected["content_hash"]
    for name in "run", "model":
        assert inspect(folder / name, "--verify")["weights_hash"] == expected[name]
    translated = attend(
        "translate", folder / "model", "--device", "cpu", stdin=expected["source"].encode()
    )
    assert translated.stdout.startswith(expected["translation_start"])

    attend("import", folder / "exported", "--out", tmp_path / "imported")
    for model in tmp_path / "imported", folder / "imported":
        assert inspect(model, "--verify")["weights_hash"] == expected["model"]

    attend("prepare", folder / "fetched", "--keep-overlap", "--out", tmp_path / "prepared")
    assert inspect(tmp_path / "prepared")["pairs"] == 1
    attend("report", folder / "run", "--out", tmp_path / "report.html")
    assert "Eine Katze lacht." in (tmp_path / "report.html").read_text()

    # The order of the data and the dropout must go on as they would have then.
    run = folder / "run"
    attend(
        "train",
        run / "config.yaml",
        "--data",
        folder / "data",
        "--out",
        run,
        f"train.steps={expected['steps']}",
        "train.log_every=1",
    )
    assert column(run, "loss")[-3:] == pytest.approx(expected["next_losses"], abs=1e-4)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_released_sharded_run_resumes_and_stops_early_where_it_would_have(tmp_path, ranks):
    """Three ranks saved it, before checkpoints held the count of validations without progress."""
    run = shutil.copytree(FIXTURES / "v1-sharded", tmp_path / "run")
    expected = json.loads((run / "expected.json").read_text())
    assert inspect(run, "--verify")["weights_hash"] == expected["weights_hash"]
    folders = "--data", FIXTURES / "v1" / "data", "--out", run
    attend("train", run / "config.yaml", *folders, "--workers", ranks, "train.steps=100")

    assert column(run, "loss") == pytest.approx(expected["losses"], abs=1e-4)
    assert [line["step"] for line in metrics(run, "valid")] == expected["validated_steps"]
    attend("average", run, "--moving-average", "--out", tmp_path / "average")
    with h5py.File(tmp_path / "average" / "model.h5") as model:
        assert model["embedding.weight"][-1] == pytest.approx(expected["last_row"], abs=1e-4)


@pytest.fixture
def released(tmp_path):
    """What commit 8eab10d stored and printed. Its README has the commands."""
    folder = shutil.copytree(FIXTURES / "v1-8eab10d", tmp_path / "released")
    return folder, json.loads((folder / "expected.json").read_text())


def test_the_second_releases_data_and_models_open(released, tmp_path):
    folder, expected = released
    assert inspect(folder / "data", "--verify")["content_hash"] == expected["content_hash"]
    attend("import", folder / "exported", "--out", tmp_path / "again")
    assert inspect(tmp_path / "again")["weights_hash"] == expected["weights_hash"]["model"]
    for name, weights_hash in expected["weights_hash"].items():
        assert inspect(folder / name, "--verify")["weights_hash"] == weights_hash
    for name, (source, translation) in expected["translations"].items():
        found = attend("translate", folder / name, "--device", "cpu", stdin=source.encode())
        assert found.stdout == translation


def test_the_second_releases_run_resumes_with_a_bare_command(released):
    """It began with --init, frozen parts, a moving average and checkpoint.keep=0."""
    folder, expected = released
    run = folder / "run"
    attend(
        "train", "tiny", "--data", folder / "data", "--out", run, "--init", "gone", "train.steps=12"
    )
    assert column(run, "loss") == pytest.approx(expected["losses"], abs=1e-4)
    assert saved_steps(run) == [2, 4, 6, 8, 10, 12]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_the_second_releases_unfinished_translation_goes_on(released, name):
    folder, expected = released
    (folder / "out.partial").rename(folder / f"{name}.partial")
    source, translation = expected["translations"]["model"]
    text = source + "\n" * 4000 + source
    log = attend(
        "translate", folder / "model", "--output", folder / name, stdin=text.encode()
    ).stderr
    assert "Resuming after line 4000" in log
    with (gzip.open if name.endswith(".gz") else open)(folder / name, "rt") as output:
        assert output.read() == translation + "\n" * 4000 + translation

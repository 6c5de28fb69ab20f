"""train.minutes. How closely a run keeps its time is a matter for bench/equal_time.py."""

import json
import os
import signal
import time

import pytest
import yaml
from conftest import attend
from runs import (
    SMALL,
    checkpoint,
    column,
    last_step,
    ranks_of,
    status,
    train,
    training,
    wait_until,
    weights_hash,
)

SHORT = "train.minutes=0.05", "train.warmup_steps=5"


def planned(run):
    file = run / "config.yaml"
    return yaml.safe_load(file.read_text())["train"] if file.exists() else {"steps": 0}


@pytest.mark.parametrize("schedule", ["inverse_sqrt", "linear"])
def test_a_timed_run_ends_decayed_and_its_config_repeats_it(data, tmp_path, schedule):
    run, again = tmp_path / "run", tmp_path / "again"
    settings = *SHORT, f"train.schedule={schedule}", "train.sampled_softmax=20"
    train(data, run, *settings, "train.valid_every=1000")
    steps = planned(run)["steps"]
    assert planned(run)["minutes"] == 0 and last_step(run) == steps
    rates = column(run, "lr")
    assert rates[-1] <= max(rates) * 6 / steps
    attend("train", run / "config.yaml", "--data", data, "--out", again)
    assert column(again, "lr") == rates and weights_hash(again) == weights_hash(run)

    assert "Done after" in train(data, run, *settings).stderr
    assert last_step(run) == steps


@pytest.mark.slow
def test_a_killed_run_ends_at_its_planned_step_on_other_ranks(data, tmp_path):
    run, settings = tmp_path / "run", ("train.minutes=0.15", "checkpoint.every_steps=20")
    with training(data, run, *settings) as process:
        steps = wait_until(lambda: planned(run)["steps"])
        os.kill(ranks_of(run)[0], signal.SIGKILL)
        assert process.wait() == 1
    assert last_step(run) < steps
    train(data, run, *settings, ranks=1)
    assert status(run)["state"] == "done" and last_step(run) == planned(run)["steps"] == steps


@pytest.mark.slow
def test_the_minutes_count_over_all_starts_and_may_be_raised(data, tmp_path):
    train(data, tmp_path, "train.minutes=1000", "train.time_limit_minutes=0.05", status=75)
    assert planned(tmp_path)["minutes"] == 1000
    refused = train(data, tmp_path, "train.minutes=0.04", status=2)
    assert "has already taken" in refused.stderr
    before = last_step(tmp_path)
    train(data, tmp_path, "train.minutes=0.2", "train.time_limit_minutes=0")
    assert last_step(tmp_path) == planned(tmp_path)["steps"] > before
    train(data, tmp_path, f"train.steps={last_step(tmp_path) + 1}")
    assert "planned_minutes" not in (tmp_path / "origin.json").read_text()


@pytest.mark.slow
def test_each_run_of_a_sweep_counts_only_its_own_time(data, tmp_path):
    sweep = {
        "common": {"extends": "tiny"},
        "variations": {name: {"train.steps": 2} for name in "abc"},
    }
    (file := tmp_path / "sweep.yaml").write_text(yaml.safe_dump(sweep))
    start = time.monotonic()
    attend("sweep", file, "--data", data, "--out", tmp_path / "runs", *SMALL)
    whole = time.monotonic() - start
    manifests = [checkpoint(tmp_path / "runs" / name, 2) / "manifest.json" for name in "abc"]
    own = [json.loads(file.read_text())["training"]["seconds"] for file in manifests]
    assert min(own) > 0 and sum(own) < whole


def test_minutes_beside_steps_are_refused(data, tmp_path):
    refused = train(data, tmp_path, "train.minutes=1", "train.steps=5", status=2)
    assert "train.time_limit_minutes" in refused.stderr

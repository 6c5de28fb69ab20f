"""What a resume says and keeps, and runs that go wrong without a crash."""

import json
import os
import shutil

import pytest
from conftest import attend, prepare_part
from runs import (
    checkpoint,
    column,
    inspect,
    last_step,
    metrics,
    saved_steps,
    status,
    train,
    training,
    wait_until,
)

FAST = ["train.warmup_steps=10", "train.peak_lr=0.01"]
EVERY_TEN = ["checkpoint.every_steps=10", "checkpoint.keep=3"]


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    run = tmp_path_factory.mktemp("trained") / "run"
    result = train(data, run, *FAST, *EVERY_TEN, "train.steps=40", "train.log_every=40")
    assert "blown up" not in result.stderr
    return run


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


def test_a_resume_names_each_setting_that_changes(data, run):
    log = train(data, run, "train.steps=41", "train.log_every=40", "train.lr_scale=2").stderr
    changes = [line.strip() for line in log.splitlines() if " -> " in line]
    assert changes == [
        "train.steps: 40 -> 41",
        "train.lr_scale: auto -> 2",
        "train.peak_lr: 0.01 -> auto",
    ]


def test_a_report_covers_the_steps_before_a_resume(data, trained, run):
    shutil.rmtree(checkpoint(run, 40))
    log = train(data, run, *FAST, *EVERY_TEN, "train.steps=40", "train.log_every=40").stderr
    assert "Resuming after step 30" in log and " -> " not in log
    assert column(run, "loss") == column(trained, "loss")


def test_a_loss_that_blows_up_keeps_the_checkpoints_and_fails(data, run):
    wild = [*EVERY_TEN, "train.warmup_steps=10", "train.peak_lr=10", "train.steps=80"]
    log = train(data, run, *wild, status=1).stderr
    assert log.count("the loss has blown up") == 1
    assert status(run)["state"] == "failed" and "diverged" in status(run)["reason"]
    assert saved_steps(run) == list(range(20, 81, 10))
    assert inspect(run)["step"] == 40
    attend("average", run, "--last", 2, "--out", run.with_name("mean"))
    assert inspect(run.with_name("mean"))["averaged_steps"] == [30, 40]
    only_bad = shutil.copytree(
        run, run.with_name("only-bad"), ignore=shutil.ignore_patterns("*0[234]0")
    )
    assert "has diverged" in attend("translate", only_bad, status=2).stderr
    train(data, run, *wild, status=1)
    train(data, run, *wild, "train.divergence_ratio=0")
    assert status(run)["state"] == "done" and inspect(run)["step"] == 80


@pytest.mark.slow
def test_another_validation_set_starts_patience_and_best_anew(corpus, data, tmp_path):
    for language, other in ("en", "de"), ("de", "en"):  # the wrong way round, so far harder
        shutil.copy(corpus / f"train.{language}", tmp_path)
        shutil.copy(corpus / f"valid.{other}", tmp_path / f"valid.{language}")
    harder = prepare_part(
        tmp_path, tmp_path / "harder", 300, vocabulary=("--vocab", data, "--force")
    )
    run = tmp_path / "run"
    settings = [*FAST, "train.valid_beam=0", "checkpoint.every_steps=10", "checkpoint.keep_best=1"]
    train(data, run, *settings, "train.steps=30", "train.patience=1")
    log = train(harder, run, *settings, "train.steps=40", "train.patience=1").stderr
    assert "now validates on other text" in log and "Early stopping" not in log
    losses = [line["nll"] for line in metrics(run, "valid")]
    assert losses[3] > min(losses[:3])
    attend("average", run, "--best", 1, "--out", tmp_path / "best")
    assert inspect(tmp_path / "best")["averaged_steps"] == [40]
    assert "now validates" not in train(harder, run, *settings, "train.steps=41").stderr


def test_a_locked_shard_is_read(data, run):
    locked = ["flock", "--exclusive", checkpoint(run, 40) / "shard-00000.h5"]
    environment = {"HDF5_USE_FILE_LOCKING": "TRUE"}
    result = train(data, run, *FAST, "train.steps=41", prefix=locked, env=environment)
    assert "Resuming after step 40" in result.stderr


@pytest.mark.parametrize("name", ["manifest.json", "shard-00000.h5"])
def test_a_checkpoint_that_cannot_be_read_is_not_taken_for_damaged(data, run, name):
    as_a_user = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    (checkpoint(run, 40) / name).chmod(0)
    log = train(data, run, *FAST, "train.steps=41", prefix=as_a_user, status=1).stderr
    assert f"{name}: Permission denied" in log and "DAMAGED" not in log
    assert saved_steps(run) == [20, 30, 40]


def test_a_damaged_old_checkpoint_stops_only_what_needs_it(run, tmp_path):
    os.truncate(checkpoint(run, 20) / "manifest.json", 50)
    described = attend("inspect", run, "--json")
    assert [one["step"] for one in json.loads(described.stdout)["checkpoints"]] == [30, 40]
    assert "step-00000020/manifest.json is damaged" in described.stderr
    assert "warning" not in attend("average", run, "--last", 2, "--out", tmp_path / "two").stderr
    attend("average", run, "--last", 3, "--out", tmp_path / "three", status=2)
    attend("inspect", run, "--verify", status=2)


def test_a_damaged_vocabulary_is_called_that(run):
    file = checkpoint(run, 40) / "vocabulary.json"
    vocabulary = json.loads(file.read_text())
    vocabulary["pieces"][-1] += "?"
    file.write_text(json.dumps(vocabulary))
    assert "vocabulary.json is damaged" in attend("translate", run, stdin=b"a\n", status=2).stderr


def test_averaging_strangers_needs_force(data, trained, tmp_path):
    train(data, tmp_path / "other", "train.steps=1", "train.seed=2")
    average = "average", trained, tmp_path / "other", "--out", tmp_path / "mean"
    assert "share no origin" in attend(*average, status=2).stderr
    assert not (tmp_path / "mean").exists()
    attend(*average, "--force")


def test_a_shard_that_is_cut_under_a_run(data, tmp_path):
    copy, run = shutil.copytree(data, tmp_path / "data"), tmp_path / "run"
    with training(copy, run, "train.steps=100000", ranks=1) as process:
        wait_until(lambda: last_step(run) > 0)
        os.truncate(copy / "train1-00000.h5", 0)
        assert process.wait(60) == 1
    assert "train1-00000.h5 was overwritten, cut short or lost" in status(run)["reason"]


@pytest.mark.parametrize(
    "settings, words",
    [
        (["model.d_model=16384", "model.encoder_layers=1000"], "use a smaller model"),
        (["train.threads=4096"], "4096 threads are too many"),
    ],
)
def test_absurd_sizes_get_one_line(data, tmp_path, settings, words):
    [line] = train(data, tmp_path, *settings, ranks=2, status=2).stderr.splitlines()
    assert words in line


def test_names_in_a_sweeps_table_stay_text(data, tmp_path):
    names = ["a|b", "<img src=x>", "*[c](d)*", "lr_1", "_e_"]
    sweep = tmp_path / "sweep.yaml"
    sweep.write_text(json.dumps({"variations": dict.fromkeys(names, {})}))
    table = attend("sweep", sweep, "--data", data, "--out", tmp_path, "--table").stdout
    cells = [row[2:].split(" | ")[0] for row in table.splitlines()[2:]]
    assert cells == [r"a\|b", r"\<img src=x\>", r"\*\[c\](d)\*", "lr_1", r"\_e\_"]

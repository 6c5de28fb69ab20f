"""What practitioners add to the paper's recipe, and that all of it survives a resume exactly."""

import re

import pytest
from conftest import attend
from runs import (
    assert_same_training,
    checkpoint,
    column,
    inspect,
    metrics,
    resumes,
    saved_steps,
    status,
    train,
    validation_log_probabilities,
    weights_hash,
)

EVERYTHING = [
    "model.attention_dropout=0.2",
    "model.activation_dropout=0.2",
    "train.clip_norm=0.5",
    "train.weight_decay=0.1",
    "train.moving_average=0.8",
    "model.rotary=true",
    "model.qk_norm=true",
    "train.optimizer=muon",
    "train.embedding_lr_scale=3",
    "train.consistency=3",
    "train.both_directions_epochs=1",
    "train.group_by_length=true",
    "train.corpus_weights=0.5,1.5",
    "comm.shard_optimizer=true",
    "checkpoint.every_steps=4",
]


@pytest.fixture(scope="module")
def two_corpora(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("two") / "data"
    texts = [
        ("--train", *(data.parent / f"{name}.{side}" for side in ("en", "de")))
        for name in ("train", "valid")
    ]
    attend("prepare", *texts[0], *texts[1], "--vocab", data, "--out", out)
    return out


@pytest.mark.slow
def test_the_reference_ops_train_while_sharded_weights_arrive(data, tmp_path):
    settings = "train.steps=3", "comm.shard_optimizer=true", "train.freeze=encoder"
    train(data, tmp_path / "fused", *settings, ranks=2)
    train(data, tmp_path / "reference", *settings, "train.kernels=reference", ranks=2)
    assert_same_training(tmp_path / "reference", tmp_path / "fused")


def moving_average(run):
    attend("average", run, "--moving-average", "--out", run / "moving")
    return weights_hash(run / "moving")


@pytest.mark.slow
def test_all_options_together_resume_exactly_and_match_the_reference(two_corpora, tmp_path):
    whole, broken, plain = (tmp_path / name for name in ("whole", "broken", "plain"))
    train(two_corpora, whole, *EVERYTHING, "train.steps=12", ranks=3)
    assert column(whole, "epoch")[-1] > 1
    train(two_corpora, broken, *EVERYTHING, "train.steps=3", ranks=3)
    train(two_corpora, broken, *EVERYTHING, "train.steps=12", ranks=3)
    assert resumes(broken) == [3]
    assert weights_hash(broken) == weights_hash(whole)
    assert moving_average(broken) == moving_average(whole) != weights_hash(whole)

    train(two_corpora, plain, *EVERYTHING, "train.steps=12", "train.kernels=reference")
    assert_same_training(plain, whole)
    assert column(plain, "kl") == pytest.approx(column(whole, "kl"), rel=1e-3)
    other = train(two_corpora, whole, *EVERYTHING, "train.corpus_weights=1,1", status=2)
    assert "another order" in other.stderr
    other = train(two_corpora, whole, *EVERYTHING, "train.both_directions_epochs=0", status=2)
    assert "both_directions_epochs is 0, not 1" in other.stderr
    other = train(two_corpora, whole, *EVERYTHING, "train.optimizer=adam", status=2)
    assert "holds no first_moments" in other.stderr


def test_a_decay_ends_with_the_epochs_and_starts_anew_when_they_are_extended(data, tmp_path):
    settings = "train.schedule=linear", "train.warmup_steps=2", "train.peak_lr=0.01"
    log = train(data, tmp_path, *settings, "train.epochs=2").stderr
    rates = column(tmp_path, "lr")
    planned = int(re.search(r"Planned: about (\d+) steps, 2 epochs", log)[1])
    assert abs(planned - len(rates)) <= 2
    assert rates[:2] == [0.005, 0.01]
    assert rates[1:] == sorted(rates[1:], reverse=True)
    assert 0 < rates[-1] < 0.01 * 1.5 / len(rates)
    assert "warning" not in log

    log = train(data, tmp_path, *settings, "train.epochs=4").stderr
    assert "its learning rate goes from 0.00e+00" in log
    assert column(tmp_path, "lr")[len(rates)] == pytest.approx(0.005, rel=0.1)


@pytest.mark.slow
def test_a_weight_decay_that_is_lowered_trains_as_the_value_in_the_log(data, tmp_path):
    lowered, by_hand = tmp_path / "lowered", tmp_path / "by-hand"
    settings = "train.steps=6", "train.warmup_steps=1", "train.peak_lr=0.01"
    log = train(data, lowered, *settings, "train.weight_decay=50", "train.weight_decay_epochs=4")
    decay = re.search(r"Weight decay is lowered to (\S+), for a timescale of 4 epochs", log.stderr)
    log = train(data, by_hand, *settings, f"train.weight_decay={decay[1]}")
    assert "lowered" not in log.stderr
    assert column(lowered, "loss") == pytest.approx(column(by_hand, "loss"), rel=1e-3)


@pytest.mark.slow
def test_validation_of_the_moving_average_changes_no_weight(data, tmp_path):
    settings = "train.steps=6", "train.moving_average=0.8", "comm.shard_optimizer=true"
    settings += "train.warmup_steps=1", "train.valid_beam=0"
    plain, run = tmp_path / "plain", tmp_path / "run"
    train(data, plain, *settings, ranks=2)
    train(data, run, *settings, "train.valid_every=3", "train.valid_moving_average=true", ranks=2)
    assert weights_hash(run) == weights_hash(plain)
    assert moving_average(run) == moving_average(plain)
    tokens = validation_log_probabilities(run / "moving", data)
    assert metrics(run, "valid")[-1]["nll"] == pytest.approx(-sum(tokens) / len(tokens), abs=1e-4)


def test_a_resume_that_regroups_the_pairs_says_so(data, tmp_path):
    for steps, tokens, warns in (1, 600, False), (2, 600, False), (3, 500, True):
        settings = f"train.steps={steps}", f"train.batch_tokens={tokens}"
        log = train(data, tmp_path, "train.group_by_length=true", *settings).stderr
        assert ("groups the pairs anew" in log) == warns


def test_options_that_do_not_fit_the_data_are_refused(data, two_corpora, tmp_path):
    run = tmp_path / "run"
    assert "one for each" in train(data, run, "train.corpus_weights=1,2", status=2).stderr
    assert "no pair" in train(data, run, "train.corpus_weights=0", status=2).stderr
    assert "validation set" in train(two_corpora, run, "checkpoint.keep_best=1", status=2).stderr


@pytest.mark.slow
def test_early_stopping_and_the_best_checkpoints(data, tmp_path):
    """So high a rate that the validation loss soon turns."""
    settings = [
        "train.steps=400",
        "train.peak_lr=0.2",
        "train.warmup_steps=40",
        "train.valid_beam=0",
        "train.patience=3",
        "checkpoint.every_steps=2",
        "checkpoint.keep=1",
        "checkpoint.keep_best=2",
    ]
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    train(data, whole, *settings)
    losses = {line["step"]: line["nll"] for line in metrics(whole, "valid")}
    best, second, *_ = sorted(losses, key=losses.get)
    assert (status(whole)["state"], status(whole)["step"]) == ("done", best + 3 * 2)
    assert saved_steps(whole) == sorted({best, second, best + 3 * 2})
    attend("average", whole, "--best", 2, "--out", tmp_path / "best")
    assert inspect(tmp_path / "best")["averaged_steps"] == sorted([best, second])
    assert "keep_best=9" in attend("average", whole, "--best", 9, "--out", broken, status=2).stderr
    no_average = attend("average", whole, "--moving-average", "--out", broken, status=2)
    assert "train.moving_average" in no_average.stderr

    train(data, broken, *settings, f"train.steps={best + 2}")
    (broken / "metrics.jsonl").unlink()  # the checkpoint alone decides
    for _ in "going on", "done already":
        train(data, broken, *settings)
    assert saved_steps(broken) == saved_steps(whole)
    assert weights_hash(checkpoint(broken, best + 6)) == weights_hash(checkpoint(whole, best + 6))
    assert weights_hash(broken) == weights_hash(checkpoint(whole, best))


@pytest.mark.slow
def test_the_best_is_saved_though_no_checkpoint_is_due(data, tmp_path):
    wild = "train.steps=400", "train.peak_lr=0.2", "train.warmup_steps=40", "train.valid_beam=0"
    run = tmp_path / "run"
    train(data, run, *wild, "train.valid_every=3", "train.patience=2", "checkpoint.keep=1")
    losses = {line["step"]: line["nll"] for line in metrics(run, "valid")}
    best = min(losses, key=losses.get)
    assert best > 3 and saved_steps(run) == [best, best + 6]
    attend("average", run, "--best", 1, "--out", tmp_path / "best")
    attend("export", run, "--format", "safetensors", "--out", tmp_path / "exported")
    attend("import", tmp_path / "exported", "--out", tmp_path / "imported")
    models = run, tmp_path / "best", tmp_path / "imported"
    assert set(map(weights_hash, models)) == {weights_hash(checkpoint(run, best))}

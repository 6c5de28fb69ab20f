"""train.subword_dropout gives one run on any number of ranks, whatever stops it."""

import os
import signal

import pytest
from conftest import ROOT, attend, prepare_part
from runs import (
    column,
    last_step,
    ranks_of,
    resumes,
    saved_steps,
    train,
    training,
    wait_until,
    weights_hash,
)
from texts import prepare, write

SAMPLING = "train.subword_dropout=0.3"
TWO_VOCABULARIES = "--vocab-size", 400, "--target-vocab-size", 520


@pytest.fixture(scope="module")
def two(corpus, tmp_path_factory):
    return prepare_part(corpus, tmp_path_factory.mktemp("two"), 300, vocabulary=TWO_VOCABULARIES)


@pytest.mark.parametrize(
    "vocabulary",
    [
        TWO_VOCABULARIES,
        pytest.param(("--vocab-size", 400, "--vocab-type", "unigram"), marks=pytest.mark.slow),
    ],
    ids=["two", "joint-unigram"],
)
def test_one_rank_and_four_agree_also_across_a_resume(corpus, tmp_path, vocabulary):
    """A step holds few of the pieces, so most rows of the embedding leave before backward."""
    data = prepare_part(corpus, tmp_path / "text", 30, vocabulary=vocabulary)
    settings = SAMPLING, "train.batch_tokens=150"
    train(data, tmp_path / "one", *settings, "train.steps=10")
    train(data, tmp_path / "four", *settings, "train.steps=4", ranks=4)
    train(data, tmp_path / "four", "train.batch_tokens=150", "train.steps=10", ranks=4)
    one, four = tmp_path / "one", tmp_path / "four"
    assert resumes(four) == [4] and column(one, "epoch")[-1] > 1
    for name in "source_tokens", "target_tokens":
        assert column(four, name) == column(one, name)
    assert column(four, "grad_norm") == pytest.approx(column(one, "grad_norm"), rel=1e-4)


@pytest.mark.slow
def test_a_killed_run_gives_the_bits_of_an_unbroken_one(two, tmp_path):
    settings = SAMPLING, "train.steps=120", "checkpoint.every_steps=7"
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    train(two, whole, *settings, ranks=4)
    with training(two, broken, *settings, ranks=4) as process:
        wait_until(lambda: saved_steps(broken) and last_step(broken) > 10)
        os.kill(ranks_of(broken)[2], signal.SIGKILL)
        assert process.wait() != 0
    train(two, broken, *settings, ranks=4)
    assert resumes(broken) and weights_hash(broken) == weights_hash(whole)


def test_released_data_is_split_anew_in_each_epoch_and_on_the_chosen_sides(tmp_path):
    def tokens(name, *settings):
        """Of two steps, each a whole epoch."""
        whole = "train.steps=2", "train.batch_tokens=100000"
        train(ROOT / "tests" / "fixtures" / "v1" / "data", tmp_path / name, *whole, *settings)
        return [column(tmp_path / name, f"{side}_tokens") for side in ("source", "target")]

    stored, both = tokens("stored"), tokens("both", SAMPLING)
    for plain, sampled in zip(stored, both, strict=True):
        assert plain[0] == plain[1] < min(sampled) and sampled[0] != sampled[1]
    source, target = tokens("source", SAMPLING, "train.subword_dropout_on=source")
    assert min(source) > stored[0][0] and target == stored[1]


@pytest.mark.slow
def test_no_sentence_outgrows_the_models_positions(tmp_path):
    longest = max(prepare(tmp_path / "data", "--train", *write(tmp_path))["longest"].values())
    learned = "model.positions=learned", f"model.max_positions={longest + 1}"
    train(
        tmp_path / "data", tmp_path / "run", "train.subword_dropout=0.9", "train.steps=3", *learned
    )
    assert max(column(tmp_path / "run", "target_tokens")) <= 3 * (longest + 1)


@pytest.mark.slow
def test_what_cannot_be_done_is_refused_before_the_run_begins(data, tmp_path):
    prepare(tmp_path / "words", "--train", *write(tmp_path), "--pre-split")
    assert "raw text" in train(tmp_path / "words", tmp_path / "run", SAMPLING, status=2).stderr
    for setting in "train.extra_transforms=x:1", "train.extra_losses=x:1", "model.decoder_kind=x":
        assert "has 'x', which" in train(data, tmp_path / "run", setting, status=2).stderr
    assert not (tmp_path / "run").exists()
    attend("bench", "tiny", "train.extra_losses=x", status=2)

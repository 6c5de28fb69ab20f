"""Frozen parts, fewer layers from a model, and the mix of corpora."""

import h5py
import numpy as np
import pytest
from conftest import attend
from runs import assert_same_training, checkpoint, column, inspect, train, weights_hash
from texts import prepare, write

FROZEN = "train.freeze=embedding,encoder,decoder.layers.*.cross_attention"
DECAYING = "train.weight_decay=0.5", "train.moving_average=0.9", "train.embedding_lr_scale=2"


def tensors(model):
    with h5py.File(model / "model.h5") as file:
        return {name: file[name][:] for name in file}


def is_frozen(name):
    return name.startswith(("embedding", "encoder")) or "cross_attention" in name


@pytest.fixture(scope="module")
def start(data, tmp_path_factory):
    run = tmp_path_factory.mktemp("start")
    train(data, run, "train.steps=3", "model.decoder_layers=3")
    return checkpoint(run, 3)


def test_frozen_parts_stay_and_have_no_state(data, start, tmp_path):
    settings = "--init", start, "model.decoder_layers=3", "train.steps=4"
    train(data, tmp_path, *settings, FROZEN, *DECAYING, ranks=2)
    before, after = tensors(start), tensors(checkpoint(tmp_path, 4))
    assert {name for name in after if np.array_equal(before[name], after[name])} == set(
        filter(is_frozen, before)
    )
    with_state = set()
    for shard in checkpoint(tmp_path, 4).glob("shard-*"):
        with h5py.File(shard) as file:
            with_state |= {*file["first_moments"], *file["moving_average"]}
    assert with_state == {name for name in before if not is_frozen(name)}
    attend("average", tmp_path, "--moving-average", "--out", tmp_path / "average")
    averaged = tensors(tmp_path / "average")
    assert all(np.array_equal(before[name], averaged[name]) == is_frozen(name) for name in before)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        (FROZEN,),
        (FROZEN, "train.optimizer=muon", "train.consistency=1"),
        ("train.freeze=decoder", "model.tied_embeddings=none"),
        ("train.freeze=embedding", "model.tied_embeddings=target", "model.output_bias=true"),
    ],
)
def test_any_ranks_train_the_same_around_frozen_parts(data, tmp_path, settings):
    train(data, tmp_path / "one", *settings, *DECAYING, "train.steps=8", "train.kernels=reference")
    for ranks, sharded, steps in (3, "true", 3), (2, "false", 6), (2, "true", 8):
        way = f"comm.shard_optimizer={sharded}", f"train.steps={steps}"
        train(data, tmp_path / "many", *settings, *DECAYING, *way, ranks=ranks)
    assert_same_training(tmp_path / "many", tmp_path / "one", loss=1e-3)


@pytest.mark.slow
def test_a_resume_may_freeze_and_thaw(data, tmp_path):
    for steps, freeze in (2, "encoder"), (4, "decoder"):
        settings = *DECAYING, "checkpoint.every_steps=1", f"train.freeze={freeze}"
        train(data, tmp_path, *settings, f"train.steps={steps}", ranks=2)
    first, second, last = (tensors(checkpoint(tmp_path, step)) for step in (1, 2, 4))
    for stack, unmoved in ("encoder", [True, False]), ("decoder", [False, True]):
        name = f"{stack}.layers.0.feed_forward.inner.weight"
        assert [np.array_equal(second[name], other[name]) for other in (first, last)] == unmoved
    attend("average", tmp_path, "--moving-average", "--out", tmp_path / "average")
    name = "encoder.layers.0.feed_forward.inner.weight"
    assert np.allclose(tensors(tmp_path / "average")[name], last[name], atol=1e-3, rtol=0)


def test_fewer_layers_are_the_first_and_the_last(data, start, tmp_path):
    settings = "--init", start, "train.steps=1", "train.peak_lr=0"
    assert "d_ff is 48, not 7" in train(data, tmp_path, *settings, "model.d_ff=7", status=2).stderr
    assert "it takes 0, 2" in train(data, tmp_path, *settings).stderr
    before, after = tensors(start), tensors(checkpoint(tmp_path, 1))
    assert inspect(tmp_path)["model"]["decoder_layers"] == 2
    for name, values in after.items():
        assert np.array_equal(values, before[name.replace("decoder.layers.1", "decoder.layers.2")])


@pytest.fixture(scope="module")
def unequal(tmp_path_factory):
    """160 pairs of two target tokens, and 10 of four."""
    folder = tmp_path_factory.mktemp("unequal")
    large = write(folder, b"a\n" * 160, b"b\n" * 160, "large")
    small = write(folder, b"c\n" * 10, b"d d d\n" * 10, "small")
    prepare(folder / "data", "--train", *large, "--train", *small, "--name", "small", "--pre-split")
    return folder / "data"


def test_a_temperature_repeats_the_smaller_corpus(unequal, tmp_path):
    log = train(unequal, tmp_path, "train.corpus_temperature=2", "train.epochs=1").stderr
    assert "train1 1 times (80%), small 4 times (20%)" in log
    assert sum(column(tmp_path, "target_tokens")) == 160 * 2 + 40 * 4


@pytest.mark.slow
def test_the_mix_changes_after_a_step_whatever_the_stops(unequal, tmp_path):
    first = "train.batch_tokens=40", "train.corpus_weights=1,0", "train.group_by_length=true"
    change = "train.reweight_step=3", "train.reweight_to=0,2"
    train(unequal, tmp_path / "whole", *first, *change, "train.steps=7")
    assert column(tmp_path / "whole", "source_tokens") == [40] * 3 + [20] * 4
    assert column(tmp_path / "whole", "epoch") == [0.125, 0.25, 0.375, 1.5, 2, 2.5, 3]

    train(unequal, tmp_path / "parts", *first, "train.steps=3")  # a change to come may be added
    for steps in 4, 7:
        train(unequal, tmp_path / "parts", *first, *change, f"train.steps={steps}")
    assert weights_hash(tmp_path / "parts") == weights_hash(tmp_path / "whole")
    refused = train(
        unequal, tmp_path / "parts", "train.reweight_step=5", "train.steps=9", status=2
    ).stderr
    assert "another order" in refused
    for bad, message in (change, "train.steps"), (change[1:], "need a train.reweight_step"):
        assert message in train(unequal, tmp_path / "bad", *bad, status=2).stderr

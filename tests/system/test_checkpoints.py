"""Saving, resuming, averaging and inspecting."""

import json
import re
import shutil

import h5py
import numpy as np
import pytest
from conftest import attend, prepare_part
from runs import (
    assert_same_training,
    checkpoint,
    column,
    fault,
    inspect,
    last_step,
    metrics,
    resumes,
    saved_steps,
    status,
    train,
    weights_hash,
)

SCHEDULE = ["train.steps=20", "checkpoint.every_steps=4", "checkpoint.keep=0"]


@pytest.fixture(scope="module")
def unbroken(data, tmp_path_factory):
    run = tmp_path_factory.mktemp("unbroken")
    train(data, run, *SCHEDULE, ranks=2)
    return run


def crashed_after(step, unbroken, run):
    """A copy of the run as a crash would leave it: its metrics go on past its last checkpoint."""
    shutil.copytree(unbroken, run)
    for later in saved_steps(run):
        if later > step:
            shutil.rmtree(checkpoint(run, later))
    return run


def tensors(model):
    with h5py.File(model / "model.h5") as index:
        return {name: index[name][...] for name in index}


def test_a_resumed_run_ends_in_the_same_bits(data, unbroken, tmp_path):
    run = crashed_after(4, unbroken, tmp_path / "run")
    result = train(data, run, *SCHEDULE, ranks=2)
    steps = [line for line in result.stderr.splitlines() if line.startswith("step ")]
    assert steps[0].startswith("step 5 ")
    assert column(run, "epoch")[3] < 1 < column(run, "epoch")[-1]
    assert column(run, "loss") == column(unbroken, "loss")
    assert weights_hash(run) == weights_hash(unbroken) != weights_hash(checkpoint(run, 16))


@pytest.mark.slow
def test_a_run_resumes_exactly_at_an_epochs_end(data, unbroken, tmp_path):
    train(data, tmp_path, "train.epochs=1", ranks=2)
    epoch_end = last_step(tmp_path)
    train(data, tmp_path, *SCHEDULE, ranks=2)
    assert resumes(tmp_path) == [epoch_end]
    assert weights_hash(tmp_path) == weights_hash(unbroken)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_run_resumes_on_another_number_of_ranks(data, unbroken, tmp_path, ranks):
    run = crashed_after(8, unbroken, tmp_path / "run")
    train(data, run, *SCHEDULE, ranks=ranks)
    assert resumes(run) == [8]
    assert_same_training(run, unbroken)
    assert inspect(run)["shards"] == ranks


def test_a_finished_run_is_left_as_it_is(data, unbroken, tmp_path):
    run = crashed_after(20, unbroken, tmp_path / "run")
    train(data, run, *SCHEDULE)
    assert column(run, "step") == list(range(1, 21))
    assert (status(run)["state"], weights_hash(run)) == ("done", weights_hash(unbroken))


@pytest.mark.slow
def test_recovery_checkpoints_are_neither_kept_nor_averaged(data, tmp_path):
    run = tmp_path / "run"
    train(data, run, *SCHEDULE, "checkpoint.keep=3", "checkpoint.every_minutes=1e-9")
    assert saved_steps(run) == [12, 16, 19, 20]
    attend("average", run, "--last", 3, "--out", tmp_path / "model")
    assert inspect(tmp_path / "model")["averaged_steps"] == [12, 16, 20]
    assert "has 3" in attend("average", run, "--last", 4, "--out", tmp_path / "x", status=2).stderr


def test_the_best_checkpoint_is_never_pruned(data, tmp_path):
    settings = [
        "checkpoint.every_steps=2",
        "checkpoint.keep=2",
        "train.valid_every=2",
        "train.valid_beam=0",
    ]
    train(data, tmp_path, "train.steps=4", *settings)
    wild = ["train.peak_lr=10", "train.warmup_steps=5", "train.divergence_ratio=0"]
    train(data, tmp_path, "train.steps=12", *settings, *wild)
    assert min(metrics(tmp_path, "valid"), key=lambda line: line["nll"])["step"] == 4
    assert saved_steps(tmp_path) == [4, 10, 12]


@pytest.mark.slow
def test_saving_in_the_foreground_gives_the_same_files(data, unbroken, tmp_path):
    slow = fault("slow-disk", 0, seconds=0.3)
    log = train(data, tmp_path, *SCHEDULE, "checkpoint.background=false", ranks=2, env=slow).stderr
    assert float(re.findall(r"stood still for (\S+) s", log)[0]) >= 0.3
    for step in saved_steps(unbroken):
        for file in "shard-00000.h5", "shard-00001.h5", "model.h5":
            assert (checkpoint(tmp_path, step) / file).read_bytes() == (
                checkpoint(unbroken, step) / file
            ).read_bytes()


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def test_a_resume_falls_back_past_damaged_checkpoints_and_keeps_them(data, unbroken, tmp_path):
    run = crashed_after(20, unbroken, tmp_path / "run")
    flip_a_bit(checkpoint(run, 20) / "shard-00001.h5")
    (checkpoint(run, 16) / "manifest.json").write_text('{"format": "attend-check')
    (checkpoint(run, 12) / "shard-00000.h5").unlink()
    attend("inspect", run, "--verify", status=2)
    message = train(data, run, *SCHEDULE, ranks=2).stderr
    assert message.count("DAMAGED CHECKPOINT") == 3 and "Resuming after step 8" in message
    assert len(list((run / "checkpoints").glob("*.damaged"))) == 3
    assert column(run, "step") == list(range(1, 21))
    assert inspect(run, "--verify")["weights_hash"] == weights_hash(unbroken)


def test_a_run_with_no_whole_checkpoint_does_not_start_over(data, unbroken, tmp_path):
    run = crashed_after(4, unbroken, tmp_path / "run")
    flip_a_bit(checkpoint(run, 4) / "shard-00000.h5")
    assert "no checkpoint" in train(data, run, *SCHEDULE, status=1).stderr
    assert (saved_steps(run), last_step(run)) == ([4], 20)


def test_a_later_releases_checkpoint_is_not_taken_for_damaged(data, unbroken, tmp_path):
    run = crashed_after(8, unbroken, tmp_path / "run")
    manifest = checkpoint(run, 8) / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 99'))
    assert "upgrade attend" in train(data, run, *SCHEDULE, status=2).stderr
    assert saved_steps(run) == [4, 8]


def test_resuming_with_something_else_names_the_difference(corpus, data, unbroken, tmp_path):
    run = crashed_after(8, unbroken, tmp_path / "run")
    message = train(data, run, *SCHEDULE, "model.d_ff=64", status=2).stderr
    assert "model.d_ff is 64, not 48" in message and "--init" in message
    other = prepare_part(corpus, tmp_path, pairs=100, vocabulary=("--vocab", run))
    assert "training data is another" in train(other, run, *SCHEDULE, status=2).stderr
    assert column(run, "step") == list(range(1, 21))


@pytest.mark.slow
def test_init_gives_shape_and_weights_and_a_resume_ignores_it(data, unbroken, tmp_path):
    start = shutil.copytree(checkpoint(unbroken, 8), tmp_path / "start")
    settings = ["train.peak_lr=0", "--init", start]
    train(data, tmp_path / "run", "train.steps=1", *settings, ranks=3)
    shutil.rmtree(start)
    train(data, tmp_path / "run", "train.steps=2", *settings)
    assert inspect(tmp_path / "run")["step"] == 2
    assert weights_hash(tmp_path / "run") == weights_hash(checkpoint(unbroken, 8))


def test_h5py_reads_each_tensor_whole_wherever_the_folder_goes(unbroken, tmp_path):
    moved = shutil.copytree(checkpoint(unbroken, 20), tmp_path / "moved")
    whole = tensors(moved)
    assert whole["embedding.weight"].shape == (500, 32)
    assert whole["decoder.layers.1.cross_attention.key.weight"].shape == (32, 32)
    assert sum(tensor.size for tensor in whole.values()) == inspect(moved)["parameters"]
    stored = json.loads((moved / "manifest.json").read_text())["tensors"]
    [split] = [name for name, entry in stored.items() if len(entry["pieces"]) == 2]
    with h5py.File(moved / "shard-00000.h5") as a, h5py.File(moved / "shard-00001.h5") as b:
        assert np.array_equal(
            whole[split], np.concatenate([a["weights"][split], b["weights"][split]])
        )
    (moved / "shard-00001.h5").unlink()
    assert np.isnan(tensors(moved)[split][-1]).all()


def test_the_average_is_numpys_in_float64(unbroken, tmp_path):
    attend("average", unbroken, "--last", 3, "--out", tmp_path / "model")
    parts = [tensors(checkpoint(unbroken, step)) for step in (12, 16, 20)]
    averaged = tensors(tmp_path / "model")
    assert averaged.keys() == parts[0].keys()
    for name, tensor in averaged.items():
        mean = sum(part[name].astype(np.float64) for part in parts) / 3
        assert np.array_equal(tensor, mean.astype(np.float32))


def test_the_hash_does_not_depend_on_the_shards(unbroken, tmp_path):
    attend("average", checkpoint(unbroken, 20), "--out", tmp_path / "model")
    assert inspect(tmp_path / "model", "--verify")["shards"] == 1
    assert weights_hash(tmp_path / "model") == weights_hash(unbroken)


@pytest.mark.slow
def test_unlike_models_are_not_averaged(corpus, data, unbroken, tmp_path):
    train(data, tmp_path / "wider", "train.steps=1", "model.d_ff=64")
    train(prepare_part(corpus, tmp_path, pairs=200), tmp_path / "foreign", "train.steps=1")
    for other, difference in ("wider", "model.d_ff is 64, not 48"), ("foreign", "vocabulary"):
        result = attend("average", unbroken, tmp_path / other, "--out", tmp_path / "x", status=2)
        assert difference in result.stderr
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("file", ["shard-00001.h5", "manifest.json", "model.h5", "vocabulary.json"])
def test_a_flipped_bit_is_found(unbroken, tmp_path, file):
    model = shutil.copytree(checkpoint(unbroken, 20), tmp_path / "model")
    flip_a_bit(model / file)
    message = attend("inspect", model, "--verify", status=2).stderr
    assert file in message and "damaged" in message

"""A run does not depend on the hardware under it."""

import math

import pytest
import yaml
from conftest import attend, prepare_part
from runs import (
    assert_same_training,
    column,
    inspect,
    metrics,
    mpirun,
    status,
    train,
    train_arguments,
    validation_log_probabilities,
    weights_hash,
)

TWENTY_STEPS = ["train.steps=20", "train.valid_every=20"]


@pytest.fixture(scope="module")
def alone(data, tmp_path_factory):
    run = tmp_path_factory.mktemp("alone")
    train(data, run, *TWENTY_STEPS)
    return run


@pytest.mark.parametrize(
    "ranks, settings",
    [
        (1, ["train.micro_batch_tokens=100"]),
        (2, []),
        pytest.param(2, ["train.micro_batch_tokens=100"], marks=pytest.mark.slow),
        pytest.param(3, [], marks=pytest.mark.slow),
        (3, ["train.micro_batch_tokens=100"]),
        (1, ["train.threads=2"]),
        (2, ["train.kernels=reference"]),
        pytest.param(2, ["comm.shard_optimizer=true"], marks=pytest.mark.slow),
        (3, ["comm.shard_optimizer=true"]),
    ],
)
def test_speed_settings_do_not_change_the_training(data, alone, tmp_path, ranks, settings):
    log = train(data, tmp_path, *TWENTY_STEPS, *settings, ranks=ranks).stderr
    assert f"{ranks} rank(s)" in log
    assert ("micro-batches of at most 100\n" in log) == ("train.micro_batch_tokens=100" in settings)
    assert ("reference kernels" in log) == ("train.kernels=reference" in settings)
    assert_same_training(tmp_path, alone)
    [ours], [theirs] = metrics(tmp_path, "valid"), metrics(alone, "valid")
    assert ours["nll"] == pytest.approx(theirs["nll"], abs=1e-4)


@pytest.mark.parametrize(
    "setting",
    [
        "model.dropout=0",
        "model.attention_dropout=0.3",
        "model.activation_dropout=0.3",
        "model.attention_window=2",
        "train.seed=2",
        "train.label_smoothing=0",
        "train.group_by_length=true",
    ],
)
def test_other_settings_do(data, alone, tmp_path, setting):
    train(data, tmp_path, "train.steps=1", setting)
    assert column(tmp_path, "grad_norm")[0] != pytest.approx(
        column(alone, "grad_norm")[0], rel=1e-3
    )


@pytest.mark.slow
def test_mpirun_and_our_launcher_give_the_same_bits(data, tmp_path):
    attend(*train_arguments(data, tmp_path / "a", "train.steps=5"), prefix=mpirun(2))
    train(data, tmp_path / "b", "train.steps=5", ranks=2)
    assert inspect(tmp_path / "a")["shards"] == 2
    assert weights_hash(tmp_path / "a") == weights_hash(tmp_path / "b")


def test_ranks_without_data_join_in(corpus, tmp_path):
    data = prepare_part(corpus, tmp_path, pairs=40, valid_pairs=2)
    settings = ["train.steps=6", "train.batch_tokens=1", "train.valid_every=6"]  # a pair a step
    train(data, tmp_path / "one", *settings)
    train(data, tmp_path / "three", *settings, ranks=3)
    assert_same_training(tmp_path / "three", tmp_path / "one")
    assert len(metrics(tmp_path / "three", "valid")) == 1


@pytest.mark.slow
@pytest.mark.alone
def test_sixteen_ranks_train_tiny(data, tmp_path):
    for ranks in 1, 16:
        place = ["--data", data, "--out", tmp_path / str(ranks), "--workers", ranks]
        attend("train", "tiny", *place, "train.steps=6", "train.log_every=1", "train.device=cpu")
    assert inspect(tmp_path / "16", "--verify")["shards"] == 16
    assert_same_training(tmp_path / "16", tmp_path / "1")


def test_an_epoch_is_all_the_tokens_once(data, tmp_path):
    train(data, tmp_path, "train.epochs=2", ranks=2)
    described = inspect(data)
    for side in "source", "target":
        tokens = column(tmp_path, f"{side}_tokens")
        assert sum(tokens) == 2 * (described["tokens"][side] + described["pairs"])
        assert max(tokens) <= 600


def test_the_run_folder(data, alone):
    assert (status(alone)["state"], status(alone)["step"]) == ("done", 20)
    assert "step 20 | epoch" in (alone / "train.log").read_text()
    config = yaml.safe_load((alone / "config.yaml").read_text())
    assert (config["model"]["d_model"], config["train"]["adam_epsilon"]) == (32, 1e-9)
    first = metrics(alone)[0]
    assert first["lr"] == pytest.approx(0.003 / 800)
    assert first["tokens_per_second"] > 0
    assert first["nll"] == pytest.approx(math.log(500), abs=1)
    [valid] = metrics(alone, "valid")
    assert (valid["step"], valid["set"]) == (20, "valid")
    tokens = validation_log_probabilities(alone, data)
    assert valid["perplexity"] == pytest.approx(math.exp(-sum(tokens) / len(tokens)), rel=1e-4)


@pytest.mark.parametrize("launch", ["bare", "mpirun"])
def test_a_mistake_is_one_message_and_leaves_nothing(data, tmp_path, launch):
    arguments = train_arguments(data, tmp_path / "run", "train.step=5")
    if launch == "bare":
        result = attend(*arguments, "--workers", 3, status=2)
    else:
        result = attend(*arguments, prefix=mpirun(3), status=2)
    assert result.stderr.count("Did you mean 'train.steps'?") == 1
    assert not (tmp_path / "run").exists()


def test_names_stay_text_on_their_way_through_mpirun(data, tmp_path):
    run = tmp_path / "a \"b\" 'c' $(d) : e"
    train(data, run, "train.steps=1", ranks=2)
    assert status(run)["state"] == "done"
    assert "write ./:" in train(data, ":", "train.steps=1", ranks=2, status=2).stderr


def test_allotted_gpus_are_not_left_idle_in_silence(data, tmp_path):
    gpu = {"CUDA_VISIBLE_DEVICES": "99"}  # no build can use this one
    result = train(data, tmp_path, "train.steps=1", "train.device=auto", env=gpu, status=2)
    assert "train.device=cpu" in result.stderr
    train(data, tmp_path, "train.steps=1", "train.device=cpu", env=gpu)


def test_sentences_must_fit_learned_positions(data, tmp_path):
    result = train(data, tmp_path, "model.positions=learned", "model.max_positions=5", status=2)
    assert "model.max_positions is 5" in result.stderr


def test_a_folder_of_other_things_is_not_overwritten(data, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "not a run" in train(data, tmp_path, "train.steps=1", status=2).stderr
    assert (tmp_path / "config.yaml").read_text() == "mine"


@pytest.mark.slow
def test_log_lines_fit_100_columns(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = []
    for steps in 2, 4:
        settings = f"train.steps={steps}", "train.valid_every=2"
        lines += train(data, "run", *settings, ranks=2).stderr.splitlines()
    assert any("tokens/s" in line for line in lines) and any("BLEU" in line for line in lines)
    assert [line for line in lines if len(line) > 100] == []

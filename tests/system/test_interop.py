"""Export and import, as far as they need no outside judge."""

import json
import os
import pickle
import shutil

import h5py
import numpy as np
import pytest
import sentencepiece
from conftest import attend, prepare_part
from runs import checkpoint, inspect, stored_tensors, train

INEXPRESSIBLE = [
    "model.norm=pre",
    "model.d_k=10",
    "model.rotary=true",
    "model.qk_norm=true",
    "model.attention_window=4",
]


@pytest.fixture(scope="module")
def exported(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    train(data, folder / "run", "train.steps=2")
    attend("export", folder / "run", "--out", folder / "marian")
    return folder


def assert_same_model(found, expected):
    assert inspect(found, "--verify")["weights_hash"] == inspect(expected)["weights_hash"]


def test_a_model_comes_back_as_it_went_out(exported, data, tmp_path):
    attend("import", exported / "marian", "--out", tmp_path / "model")
    assert_same_model(tmp_path / "model", exported / "run")
    train(data, tmp_path / "run", "--init", tmp_path / "model", "train.steps=1")  # same vocabulary
    assert (
        "exists" in attend("export", tmp_path / "model", "--out", tmp_path / "run", status=2).stderr
    )


@pytest.mark.parametrize("positions", ["sinusoidal", "learned"])
@pytest.mark.slow
def test_a_pre_norm_model_comes_back_too(data, tmp_path, positions):
    train(data, tmp_path / "run", "train.steps=1", "model.norm=pre", f"model.positions={positions}")
    attend("export", tmp_path / "run", "--out", tmp_path / "exported")
    attend("import", tmp_path / "exported", "--out", tmp_path / "model")
    assert_same_model(tmp_path / "model", tmp_path / "run")


def test_a_vocabulary_with_a_pad_of_its_own_comes_back_too(corpus, tmp_path):
    options = {"vocab_size": 200, "pad_id": 3, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        input=corpus / "valid.en", model_prefix=tmp_path / "own", **options
    )
    data = prepare_part(
        corpus, tmp_path / "text", 50, vocabulary=("--vocab", tmp_path / "own.model")
    )
    train(data, tmp_path / "run", "train.steps=1")
    attend("export", tmp_path / "run", "--out", tmp_path / "marian")
    attend("import", tmp_path / "marian", "--out", tmp_path / "model")
    before, after = ((tmp_path / name / "vocabulary.json").read_text() for name in ("run", "model"))
    assert before == after


@pytest.mark.slow
def test_what_marian_cannot_express_goes_out_under_our_names(data, tmp_path):
    run, out = tmp_path / "run", tmp_path / "out"
    extras = "model.output_bias=true", "model.positions=learned"
    train(data, run, "train.steps=1", *extras, *INEXPRESSIBLE)
    assert "Pegasus" in attend("export", run, "--out", out, status=2).stderr
    message = attend("export", run, "--out", out, "--format", "marian", status=2).stderr
    assert all(setting.split("=")[0] in message for setting in INEXPRESSIBLE)
    assert not out.exists()

    attend("export", run, "--out", out, "--format", "safetensors")
    with h5py.File(checkpoint(run, 1) / "model.h5") as stored:
        tensors = stored_tensors(out)
        assert tensors.keys() == stored.keys()
        assert all(np.array_equal(tensors[name], stored[name]) for name in stored)
    attend("import", out, "--out", tmp_path / "model")
    assert_same_model(tmp_path / "model", run)


def edit_json(name, **changes):
    def edit(folder):
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))

    return edit


def cut(name, size):
    return lambda folder: os.truncate(folder / name, size)


def leave_lfs_pointer(folder):
    (folder / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")


def poison(folder):
    content = (folder / "model.safetensors").read_bytes()
    (folder / "model.safetensors").write_bytes(
        content[:-4000] + np.full(1000, np.nan, "f4").tobytes()
    )


@pytest.mark.parametrize(
    ("damage", "causes"),
    [
        (edit_json("config.json", model_type="bart"), ["bart"]),
        (
            edit_json("config.json", scale_embedding=False, decoder_attention_heads=7),
            ["scale_embedding", "decoder_attention_heads"],
        ),
        (edit_json("config.json", encoder_layers=2), ["lacks", "encoder.layers.1"]),
        (edit_json("config.json", decoder_layers=1), ["decoder.layers.1"]),
        (edit_json("config.json", encoder_ffn_dim=7, decoder_ffn_dim=7), ["shape"]),
        (edit_json("vocab.json", **{"<unk>": 0}), ["vocab.json", "id of its own"]),
        (cut("model.safetensors", 20_000), ["model.safetensors", "cut short"]),
        (edit_json("tokenizer_config.json", separate_vocabs=True), ["separate_vocabs"]),
        (leave_lfs_pointer, ["git lfs pull"]),
        (cut("source.spm", 99), ["source.spm"]),
        (poison, ["not finite"]),
    ],
)
def test_a_wrong_folder_is_refused_with_the_cause(exported, tmp_path, damage, causes):
    folder = shutil.copytree(exported / "marian", tmp_path / "marian")
    damage(folder)
    message = attend("import", folder, "--out", tmp_path / "model", status=2).stderr
    assert all(cause in message for cause in causes), message
    assert list(tmp_path.iterdir()) == [folder]


def test_nothing_in_a_pickle_is_run(exported, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    folder = shutil.copytree(exported / "marian", tmp_path / "marian")
    (folder / "model.safetensors").unlink()
    parts = 0, 1001, {}, {"weight": MakesFolder()}, []
    (folder / "pytorch_model.bin").write_bytes(b"".join(pickle.dumps(part, 2) for part in parts))
    assert "not a tensor" in attend("import", folder, "--out", tmp_path / "model", status=2).stderr
    assert not (tmp_path / "made").exists()

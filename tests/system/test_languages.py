"""Vocabularies for any script, and models that give back what they have learned by heart."""

import json
import random
import subprocess
import unicodedata

import h5py
import pytest
from conftest import ROOT, attend, prepare_part
from runs import checkpoint, metrics, train
from texts import prepare, write

pytestmark = pytest.mark.slow

BY_HEART = (
    "train.epochs=0",
    "train.steps=300",
    "train.warmup_steps=30",
    "train.peak_lr=0.005",
    "train.label_smoothing=0",
    "train.log_every=300",
    "train.valid_every=300",
    "model.dropout=0",
)
CHINESE = {
    "Hello, are you well?": "你好，你好吗？",
    "He said: go!": "他说：“走！”（很快）",
    "A million litres": "１０⁶升和1½杯\u3000水",
    "I go": "我去了 می\u200cروم",
}


def learned_by_heart(folder, pairs, *vocabulary):
    files = write(folder, "\n".join(pairs).encode(), "\n".join(pairs.values()).encode())
    prepare(
        folder / "data",
        "--train",
        *files,
        "--valid",
        *files,
        "--keep-overlap",
        "--max-ratio",
        0,
        *vocabulary,
    )
    return train(folder / "data", folder / "run", *BY_HEART).stderr, files[0]


def pieces_of(data):
    return json.loads((data / "vocabulary.json").read_text())["pieces"]


def test_a_perfect_model_writes_its_targets_and_validation_knows_it(tmp_path):
    log, sources = learned_by_heart(tmp_path, CHINESE)
    output = attend("translate", tmp_path / "run", "--input", sources).stdout
    assert output.splitlines() == list(CHINESE.values())
    valid = metrics(tmp_path / "run", "valid")[-1]
    assert valid["bleu"] == pytest.approx(100) and valid["tokenize"] == "zh"
    assert "BLEU 100.00 (zh)" in log
    settings = "train.steps=1", "train.valid_every=1", "train.valid_tokenize=intl"
    assert "(intl)" in train(tmp_path / "data", tmp_path / "other", *settings).stderr


@pytest.mark.slow
def test_validation_compares_both_sides_in_one_normal_form(tmp_path):
    learned_by_heart(
        tmp_path, {"The cat sleeps.": unicodedata.normalize("NFD", "Con mèo ngủ trên ghế.")}
    )
    assert metrics(tmp_path / "run", "valid")[-1]["bleu"] == pytest.approx(100)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["marian-tied", "marian-untied"])
def test_letters_that_an_imported_vocabulary_lacks_are_learned(tmp_path, name):
    """The second has a vocabulary for each side, so that new rows go into the middle."""
    foreign = ROOT / "tests" / "fixtures" / "foreign"
    segmenter = "--segmenter", foreign / "marian-tied" / "vocab.spm", "--force"
    attend("import", foreign / name, *segmenter, "--out", tmp_path / "model")
    files = write(tmp_path, "ж\nщ\n".encode(), "őű ж\nűő\n".encode())
    prepare(tmp_path / "data", "--train", *files, "--vocab", tmp_path / "model")
    tuning = "train", "base", "--data", tmp_path / "data", "--init", tmp_path / "model", *BY_HEART
    attend(*tuning, "--out", tmp_path / "tuned")
    assert attend("translate", tmp_path / "tuned", "--input", files[0]).stdout == "őű ж\nűő\n"

    attend(*tuning, "train.peak_lr=0", "train.steps=1", "--out", tmp_path / "same")
    old, new = pieces_of(tmp_path / "model"), pieces_of(tmp_path / "data")
    with (
        h5py.File(tmp_path / "model/model.h5") as before,
        h5py.File(checkpoint(tmp_path / "same", 1) / "model.h5") as after,
    ):
        for tensor in (name for name in before if len(before[name]) == len(old)):
            assert (
                after[tensor][:][[new.index(piece) for piece in old]] == before[tensor][:]
            ).all()


def test_a_target_in_bytes_may_be_as_long_as_in_training(data, tmp_path):
    hindi = "कुत्ता बगीचे में दौड़ रहा है"
    _, sources = learned_by_heart(tmp_path, {"The dog.": hindi}, "--vocab", data)
    attend("average", tmp_path / "run", "--last", 1, "--out", tmp_path / "model")
    attend("export", tmp_path / "model", "--format", "safetensors", "--out", tmp_path / "exported")
    attend("import", tmp_path / "exported", "--out", tmp_path / "imported")
    for model in "run", "model", "imported":
        result = attend("translate", tmp_path / model, "--input", sources)
        assert (result.stdout, result.stderr) == (hindi + "\n", "")
    for extra in 10, 11, 12:  # one of them falls on each byte of a character
        limit = "--max-length-ratio", 1, "--max-length-extra", extra, "--beam", 1
        cut = attend("translate", tmp_path / "model", "--input", sources, *limit)
        assert hindi.startswith(cut.stdout.strip()) and 3 < len(cut.stdout) < 10
        assert "line 1: 1 translation(s) ran into the length limit" in cut.stderr


def test_sentencepiece_alone_gives_the_text_back(tmp_path):
    text = "\n".join([*CHINESE.values(), "a▁b lä\u00adu\u0308ft\n"])
    prepare(tmp_path / "data", "--train", *write(tmp_path, text.encode(), text.encode()))
    model = f"--model={tmp_path / 'data' / 'sentencepiece.model'}"
    ids = subprocess.check_output(["spm_encode", model, "--output_format=id"], input=text.encode())
    back = subprocess.check_output(["spm_decode", model, "--input_format=id"], input=ids)
    assert back.decode() == text.replace("\u00adu\u0308", "ü")


def test_a_unigram_vocabulary_is_another_and_the_same_each_time(corpus, data, tmp_path):
    options = "--vocab-size", 500, "--vocab-type", "unigram"
    first, second = (prepare_part(corpus, tmp_path / n, 300, vocabulary=options) for n in "ab")
    assert pieces_of(first) == pieces_of(second) != pieces_of(data)


def test_a_large_script_leaves_room_for_words_or_gets_a_warning(tmp_path):
    rng = random.Random(1)
    characters = [chr(0x4E00 + rank) for rank in range(3000)]
    weights = [1 / (rank + 30) ** 2 for rank in range(3000)]
    text = "\n".join("".join(rng.choices(characters, weights, k=20)) for _ in range(2000)).encode()
    files = write(
        tmp_path, text, b"\n".join(line.decode()[::-1].encode() for line in text.splitlines())
    )

    def learn(*options):
        out = "--out", tmp_path / "data", "--overwrite"
        log = attend("prepare", "--train", *files, "--vocab-size", 2500, *options, *out).stderr
        return sum(len(piece) == 1 for piece in pieces_of(tmp_path / "data")), "starve" in log

    all_of_them, by_default, fewer = (
        learn(*options)
        for options in (("--character-coverage", 1), (), ("--character-coverage", 0.98))
    )
    assert all_of_them[0] - 15 > by_default[0] > fewer[0]
    assert all_of_them[1] and not fewer[1]

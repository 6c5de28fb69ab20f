"""`attend prepare`, checked against h5py and SentencePiece."""

import json
import random
import subprocess

import h5py
import pytest
import sentencepiece
from conftest import attend
from runs import wait_until
from texts import SOURCE, TARGET, prepare, refusal, stored_text, write


def rare_words(seed, lines=2000):
    """Text in which nearly all merges are equally frequent."""
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(lines)]
    return "\n".join(words).encode()


def test_shards_hold_the_text(tmp_path):
    data, files = tmp_path / "data", write(tmp_path)
    result = attend(
        "prepare", "--train", *files, "--valid", *files, "--keep-overlap", "--out", data
    )
    assert result.stdout == ""
    assert "size is lowered from" in result.stderr
    manifest = json.loads((data / "manifest.json").read_text())
    assert (manifest["format"], manifest["format_version"]) == ("attend-data", 1)
    assert (manifest["pairs"], manifest["tokens"]["source"]) == (3, 11)
    for corpus in manifest["training"][0], manifest["validation"][0]:
        assert stored_text(data, corpus, "source") == SOURCE.decode().splitlines()
        assert stored_text(data, corpus, "target") == TARGET.decode().splitlines()
    assert (data / "valid.target.txt").read_bytes() == TARGET
    assert not any(bytes(tmp_path) in file.read_bytes() for file in data.iterdir())


@pytest.mark.parametrize("pieces", [6000, 37_000], ids=["filled", "lowered"])
@pytest.mark.slow
def test_learning_repeats_however_the_work_is_split(tmp_path, pieces):
    source, target = rare_words(1), rare_words(2)
    whole = write(tmp_path, source, target)
    head = write(tmp_path, source[:800], target[:800], "head")
    tail = write(tmp_path, source[800:], target[800:], "tail")
    size = "--vocab-size", pieces
    first = prepare(tmp_path / "a", "--train", *whole, *size, "--threads", 1)
    second = prepare(tmp_path / "b", "--train", *head, "--train", *tail, *size, "--threads", 3)
    assert [corpus["pairs"] for corpus in second["training"]] == [100, 1900]
    assert (first["vocabulary"]["size"] == pieces) == (pieces == 6000)
    assert first["vocabulary"] == second["vocabulary"]
    assert first["content_hash"] == second["content_hash"]


def test_a_vocabulary_can_be_reused(tmp_path):
    first = prepare(tmp_path / "first", "--train", *write(tmp_path))
    files = write(tmp_path, b"other\n", b"anders\n")
    for name, vocabulary in ("a", "first"), ("b", "first/sentencepiece.model"):
        again = prepare(tmp_path / name, "--train", *files, "--vocab", tmp_path / vocabulary)
        assert again["vocabulary"] == first["vocabulary"]


@pytest.mark.slow
def test_bad_requests(tmp_path):
    train = "--train", *write(tmp_path)
    blank, empty = write(tmp_path, b"\n", b"\n", "blank"), write(tmp_path, b"", b"", "empty")
    assert "no training pairs" in refusal(tmp_path, "--train", *blank)
    assert "no training pairs" in refusal(tmp_path, *train, "--max-length", 1)
    assert "have no lines" in refusal(tmp_path, *train, "--valid", *empty)
    assert "only once" in refusal(tmp_path, "--train", "-", "-")
    assert "No such file" in refusal(tmp_path, *train, "--train", "absent.en", "absent.de")
    assert "a file for each language" in refusal(tmp_path, "--train", train[1])
    assert "takes two files" in refusal(tmp_path, *train, train[1])
    assert "no text" in refusal(tmp_path)
    assert "--columns" in refusal(tmp_path, *train, "--columns", "0,1")
    assert "--max-ratio" in refusal(tmp_path, *train, "--max-ratio", 0.5)
    assert "SentencePiece" in refusal(tmp_path, *train, "--vocab", train[1])
    assert "has no vocabulary.json" in refusal(tmp_path, *train, "--vocab", tmp_path)
    assert "excludes" in refusal(tmp_path, *train, "--vocab", tmp_path, "--vocab-size", 300)
    assert "already exists" in attend("prepare", *train, "--out", tmp_path, status=2).stderr


def test_too_small_a_vocabulary_names_the_smallest(tmp_path):
    train = "--train", *write(tmp_path)
    smallest = 2 + 256 + len(set((SOURCE + TARGET).decode()) - {"\n"})
    assert f"need {smallest} pieces" in refusal(tmp_path, *train, "--vocab-size", 100)
    manifest = prepare(tmp_path / "data", *train, "--vocab-size", smallest)
    assert manifest["vocabulary"]["size"] == smallest


@pytest.mark.slow
def test_only_prepared_data_is_overwritten_and_only_when_asked(tmp_path):
    data, train = tmp_path / "data", ("--train", *write(tmp_path))
    prepare(data, *train)
    assert "--overwrite" in attend("prepare", *train, "--out", data, status=2).stderr
    attend("prepare", *train, "--out", tmp_path, "--overwrite", status=2)
    attend("prepare", *train, "--out", data, "--overwrite", "--max-length", 1, status=2)
    attend("inspect", data, "--verify")
    assert prepare(data, *train, *train, "--vocab", data, "--overwrite")["pairs"] == 6
    (data / "notes").touch()
    assert "notes" in attend("prepare", *train, "--out", data, "--overwrite", status=2).stderr
    assert {file.name for file in tmp_path.iterdir()} == {"data", "text.en", "text.de"}


@pytest.mark.parametrize(
    "settings",
    [
        {"model_type": "bpe", "pad_id": 0, "unk_id": 7, "bos_id": 2, "eos_id": 30},
        {"model_type": "bpe", "split_by_whitespace": False, "eos_id": -1},
        {"model_type": "bpe", "add_dummy_prefix": False, "normalization_rule_name": "identity"},
        {"model_type": "unigram", "user_defined_symbols": "<2de>"},
    ],
    ids=["other ids", "pieces across words", "no prefix", "unigram"],
)
@pytest.mark.slow
def test_any_sentencepiece_model_gives_its_own_tokens(tmp_path, corpus, settings):
    lines = (corpus / "valid.de").read_text().splitlines() + ["<2de> 犬  猫\u00a0 x▁ ﬁ ..... "]
    sentencepiece.SentencePieceTrainer.train(
        input=corpus / "valid.de", model_prefix=tmp_path / "m", vocab_size=150, **settings
    )
    model = (tmp_path / "m.model").rename(tmp_path / "model-without-extension")
    files = write(tmp_path, *["\n".join(lines).encode()] * 2)
    prepare(tmp_path / "data", "--train", *files, "--vocab", model, "--force")
    given = sentencepiece.SentencePieceProcessor(str(model))
    extended = sentencepiece.SentencePieceProcessor(str(tmp_path / "data" / "sentencepiece.model"))
    assert given.unk_id() in given.encode(lines[-1])
    assert extended.decode(extended.encode("犬 猫")) == "犬 猫"
    pieces = json.loads((tmp_path / "data" / "vocabulary.json").read_text())["pieces"]
    expected = [
        [pieces.index(piece) for piece in line] for line in extended.encode(lines, out_type=str)
    ]
    for ids, as_given in zip(expected, given.encode(lines), strict=True):
        assert given.unk_id() not in ids and (ids == as_given or given.unk_id() in as_given)
    with h5py.File(tmp_path / "data" / "train1-00000.h5") as shard:
        assert shard["target_ids"][:].tolist() == sum(expected, [])
    assert "not its .vocab" in refusal(tmp_path, "--train", *files, "--vocab", tmp_path / "m.vocab")


@pytest.mark.parametrize("with_dictionary", [False, True])
def test_pre_split_text_trains_and_translates(tmp_path, with_dictionary):
    target = "der Hund läu@@ ft\ndie Kat@@ ze schlä@@ ft\nein Hund sieht die Kat@@ ze\n"
    files = write(tmp_path, target=target.replace("ä", "a\u0308", 1).encode())
    words = dict.fromkeys((SOURCE.decode() + target).split())
    (tmp_path / "dict.txt").write_text("".join(f"{word} 5\r\n" for word in words))
    flags = ("--vocab", tmp_path / "dict.txt") if with_dictionary else ("--pre-split",)
    data, run = tmp_path / "data", tmp_path / "run"
    manifest = prepare(data, "--train", *files, *flags)
    assert manifest["vocabulary"]["size"] == 2 + len(words)
    assert stored_text(data, manifest["training"][0], "target", " ") == target.splitlines()
    assert not list(data.glob("*.model"))

    settings = "train.steps=60 train.warmup_steps=20 model.dropout=0 checkpoint.every_steps=60"
    layers = "model.encoder_layers=1", "model.decoder_layers=1"
    attend("train", "tiny", "--data", data, "--out", run, *settings.split(), *layers)
    assert attend("translate", run, stdin=SOURCE).stdout == target
    assert attend("translate", run, "--remove-bpe", stdin=SOURCE).stdout == TARGET.decode()


def test_a_second_writer_is_refused_and_a_late_file_is_spared(tmp_path):
    data, files = tmp_path / "data", write(tmp_path)
    prepare(data, "--train", *files, "--vocab", "/dev/stdin", stdin=b"the 2\nHund 1\n")
    again = "--train", "-", files[1], "--out", data, "--overwrite"
    with subprocess.Popen(["attend", "prepare", *again], stdin=subprocess.PIPE) as first:
        wait_until((tmp_path / ".data.partial").exists)
        assert "another attend" in attend("prepare", *again, status=2).stderr
        (data / "notes").touch()
        first.communicate(SOURCE)
    assert first.returncode == 2 and (data / "notes").exists()

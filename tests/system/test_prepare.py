"""`attend prepare`, with h5py and Python's compressors as outside judges."""

import bz2
import gzip
import json
import lzma
import random
import subprocess

import h5py
import pytest
from conftest import attend

SOURCE = b"the dog runs\nthe cat sleeps\na dog sees the cat\n"
TARGET = "der Hund läuft\ndie Katze schläft\nein Hund sieht die Katze\n".encode()


def write(folder, source=SOURCE, target=TARGET, name="text"):
    files = folder / f"{name}.en", folder / f"{name}.de"
    files[0].write_bytes(source)
    files[1].write_bytes(target)
    return files


def prepare(out, *arguments, **options):
    attend("prepare", *arguments, "--out", out, **options)
    return json.loads((out / "manifest.json").read_text())


def refusal(folder, *arguments):
    """The error of a run that must leave nothing behind."""
    before = set(folder.iterdir())
    result = attend("prepare", "--out", folder / "refused", *arguments, status=2)
    assert set(folder.iterdir()) == before
    assert sum(line.startswith("error: ") for line in result.stderr.splitlines()) == 1
    return result.stderr.splitlines()[-1]


def stored_text(data, corpus, side):
    pieces = json.loads((data / "vocabulary.json").read_text())["pieces"]
    lines = []
    for shard in corpus["shards"]:
        with h5py.File(data / shard["file"]) as file:
            assert file[f"{side}_ids"].dtype == "uint16"
            assert file[f"{side}_ids"].chunks is None
            ids, offsets = file[f"{side}_ids"][:], file[f"{side}_offsets"][:]
        for begin, end in zip(offsets[:-1], offsets[1:], strict=True):
            lines.append("".join(pieces[i] for i in ids[begin:end]).replace("▁", " ").strip())
    return lines


def rare_words(seed, lines=2000):
    """Text in which nearly all merges are equally frequent."""
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(lines)]
    return "\n".join(words).encode()


def test_shards_hold_the_text(tmp_path):
    data, files = tmp_path / "data", write(tmp_path)
    result = attend("prepare", "--train", *files, "--valid", *files, "--out", data)
    assert result.stdout == ""
    assert "lowered from 37000" in result.stderr
    manifest = json.loads((data / "manifest.json").read_text())
    assert (manifest["format"], manifest["format_version"]) == ("attend-data", 1)
    assert (manifest["pairs"], manifest["tokens"]["source"]) == (3, 11)
    for corpus in manifest["training"][0], manifest["validation"][0]:
        assert stored_text(data, corpus, "source") == SOURCE.decode().splitlines()
        assert stored_text(data, corpus, "target") == TARGET.decode().splitlines()
    assert (data / "valid.target.txt").read_bytes() == TARGET
    assert not any(bytes(tmp_path) in file.read_bytes() for file in data.iterdir())


@pytest.mark.parametrize(
    "change",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda text: gzip.compress(text[:9]) + gzip.compress(text[9:]),
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace(b" ", b"\t"),
        lambda text: text.replace("ä".encode(), "a\u0308".encode()),
    ],
    ids=["gzip", "bzip2", "xz", "joined gzip", "windows", "no final newline", "tabs", "decomposed"],
)
def test_the_form_of_a_file_does_not_matter(tmp_path, change):
    plain = prepare(tmp_path / "plain", "--train", *write(tmp_path))
    other = prepare(tmp_path / "other", "--train", *write(tmp_path, change(SOURCE), change(TARGET)))
    assert other["content_hash"] == plain["content_hash"]


def test_pipes_equal_files(tmp_path):
    source, target = write(tmp_path)
    plain = prepare(tmp_path / "plain", "--train", source, target)
    piped = prepare(tmp_path / "piped", "--train", "-", target, stdin=gzip.compress(SOURCE))
    assert piped["content_hash"] == plain["content_hash"]
    assert not (tmp_path / "piped" / "spool").exists()
    script = "attend prepare --train <(cat text.en) <(cat text.de) --vocab plain --out both"
    subprocess.run(["bash", "-c", script], cwd=tmp_path, check=True, capture_output=True)
    both = json.loads((tmp_path / "both" / "manifest.json").read_text())
    assert both["content_hash"] == plain["content_hash"]


@pytest.mark.parametrize("pieces", [6000, 37_000], ids=["filled", "lowered"])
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


def test_only_training_pairs_are_dropped(tmp_path):
    source = SOURCE + b" \t\nthe dog\nGr\xfc\xdfe\n" + b"dog " * 6
    files = write(tmp_path, source, TARGET + b"Hund\n\nHund\nHund\n")
    data = tmp_path / "data"
    manifest = prepare(data, "--train", *files, "--valid", *files, "--max-length", 5)
    assert manifest["dropped"] == {"empty": 2, "invalid_utf8": 1, "too_long": 1}
    assert stored_text(data, manifest["training"][0], "target") == TARGET.decode().splitlines()
    assert manifest["validation"][0]["pairs"] == 7


def test_unequal_line_counts(tmp_path):
    source, target = write(tmp_path, SOURCE * 3)
    assert f"{source} has 9 lines, but {target} has 3" in refusal(
        tmp_path, "--train", source, target
    )


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_broken_archives(tmp_path, compress):
    text = rare_words(1, lines=20_000)
    packed = compress(text)
    middle = len(packed) // 2
    flipped = packed[:middle] + bytes([packed[middle] ^ 1]) + packed[middle + 1 :]
    for broken in packed[:middle], packed[:-2], flipped:
        files = write(tmp_path, broken, text)
        assert f"{files[0]} is truncated or damaged" in refusal(tmp_path, "--train", *files)


def test_bad_requests(tmp_path):
    train = "--train", *write(tmp_path)
    blank, empty = write(tmp_path, b"\n", b"\n", "blank"), write(tmp_path, b"", b"", "empty")
    assert "no training pairs" in refusal(tmp_path, "--train", *blank)
    assert "no training pairs" in refusal(tmp_path, *train, "--max-length", 1)
    assert "have no lines" in refusal(tmp_path, *train, "--valid", *empty)
    assert "only once" in refusal(tmp_path, "--train", "-", "-")
    assert "No such file" in refusal(tmp_path, *train, "--train", "absent.en", "absent.de")
    assert "--train" in refusal(tmp_path, "--train", train[1])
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


def test_real_text_stays_aligned(tmp_path, real_data):
    news = [real_data / "newstest" / "en-de" / f"newstest2009.{side}.gz" for side in ("en", "de")]
    train = [real_data / "multi30k" / f"train.{side}.gz" for side in ("en", "de")]
    manifest = prepare(tmp_path / "data", "--train", *train, "--valid", *news, "--vocab-size", 2000)
    assert manifest["pairs"] == 29_000
    assert manifest["validation"][0]["pairs"] == 2525

"""What `attend prepare` drops, and what it says about the text."""

import gzip
import random

import pytest
from conftest import attend
from texts import SOURCE, TARGET, prepare, refusal, stored_text, write


def messages(out, *arguments):
    return attend("prepare", *arguments, "--out", out).stderr


def test_only_training_pairs_are_dropped(tmp_path):
    dirty = [
        (b" \t", b"Hund"),
        (b"the dog", b""),
        (b"the \xff\xfe dog", b"Hund"),
        (b"dog " * 6, b"Hund " * 6),
        (b"dog " * 4, b"Hund"),
        (b"the  dog runs", TARGET.splitlines()[0]),
    ]
    sides = [b"\n".join(side) for side in zip(*dirty, strict=True)]
    files = write(tmp_path, SOURCE + sides[0], TARGET + sides[1])
    rules = "--max-length", 5, "--max-ratio", 3, "--dedup", "--keep-overlap"
    data = tmp_path / "data"
    manifest = prepare(data, "--train", *files, "--valid", *files, *rules)
    dropped = {reason: count for reason, count in manifest["dropped"].items() if count}
    assert dropped == {"empty": 2, "invalid_utf8": 1, "too_long": 1, "ratio": 1, "duplicate": 1}
    assert stored_text(data, manifest["training"][0], "target") == TARGET.decode().splitlines()
    assert manifest["validation"][0]["pairs"] == 9

    said = messages(tmp_path / "again", "--train", *files, "--valid", *files, *rules)
    assert "dropped 2 empty (lines 4, 5)" in said and "dropped 1 duplicate (line 9)" in said
    assert "67% of the pairs" in said
    assert "4 of the 9 validation pairs" in said and "lines 1, 2, 3, 9" in said
    assert ["1-4", "2", "2"] in [line.split()[:3] for line in said.splitlines()]


def test_duplicates_are_found_across_corpora_and_only_when_asked(tmp_path):
    twice = ("--train", *write(tmp_path)) * 2
    assert prepare(tmp_path / "all", *twice)["pairs"] == 6
    assert prepare(tmp_path / "distinct", *twice, "--dedup")["pairs"] == 3


def test_an_overlong_line_drops_only_its_pair(tmp_path):
    files = write(tmp_path, b"x" * (3 << 20) + b"\n" + SOURCE, b"x\n" + TARGET)
    manifest = prepare(tmp_path / "data", "--train", *files)
    assert (manifest["pairs"], manifest["dropped"]["too_long"]) == (3, 1)
    assert "1 MiB" in attend("score", files[0], "--input", files[1], status=2).stderr


def test_a_lost_line_is_noticed(tmp_path):
    draw = random.Random(1)
    lengths = [draw.randint(3, 25) for _ in range(3000)]
    source = [b"a " * length for length in lengths]
    target = [b"b " * (length + draw.randint(-2, 2)) for length in lengths]
    files = write(tmp_path, b"\n".join(source), b"\n".join(target))
    assert "warning" not in messages(tmp_path / "aligned", "--train", *files)
    files = write(tmp_path, b"\n".join(source[:-1]), b"\n".join(target[:1500] + target[1501:]))
    assert "misaligned: from about line 1501" in refusal(tmp_path, "--train", *files)
    assert "misaligned" in messages(tmp_path / "forced", "--train", *files, "--force")


def test_a_default_limit_may_not_drop_most_of_a_corpus(tmp_path):
    files = write(tmp_path, SOURCE + b"a\n" * 101, TARGET + (b"b " * 10 + b"\n") * 101)
    assert "lose 101 pairs as ratio" in refusal(tmp_path, "--train", *files, "--pre-split")
    assert (
        prepare(tmp_path / "data", "--train", *files, "--pre-split", "--max-ratio", 9)["pairs"] == 3
    )


@pytest.mark.slow
def test_real_text_is_taken_for_misaligned_only_when_it_is(tmp_path, real_data, data):
    vocabulary = "--vocab", data
    tatoeba = real_data / "tatoeba" / "deu.txt.gz"
    assert "misaligned" not in messages(tmp_path / "sorted", "--train", tatoeba, *vocabulary)
    for name in "multi30k/train", "europarl/de-en", "newstest/en-de/newstest2014":
        files = [real_data / f"{name}.{side}.gz" for side in ("en", "de")]
        out = tmp_path / name.partition("/")[0]
        assert "misaligned" not in messages(out, "--train", *files, *vocabulary)
        source, target = (gzip.decompress(file.read_bytes()) for file in files)
        shifted = write(tmp_path, source, target.partition(b"\n")[2] + b"Ende\n")
        assert "misaligned" in refusal(tmp_path, "--train", *shifted, *vocabulary)

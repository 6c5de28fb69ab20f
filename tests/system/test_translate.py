"""The demo, and translating with the model that it trains."""

import json
import math
import os
import shutil
import subprocess
import unicodedata

import pytest
from conftest import attend, prepare_part
from runs import checkpoint, metrics, train


def translate(model, text, *flags):
    return attend("translate", model, *flags, stdin=text.encode()).stdout


def bleu(reference, text):
    return json.loads(attend("score", reference, "--json", stdin=text.encode()).stdout)["bleu"]


def test_the_demo_learns_its_grammar(demo):
    folder, output = demo
    assert bleu(folder / "corpus" / "test.de", (folder / "test.out").read_text()) >= 90
    assert "synthetic" in output and "attend prepare --train train.en" in output


def test_validation_bleu_is_that_of_translate_and_score(demo):
    folder, _ = demo
    valid = metrics(folder / "run", "valid")[-1]
    model = checkpoint(folder / "run", valid["step"])
    text = translate(model, (folder / "corpus" / "valid.en").read_text(), "--beam", 1)
    assert valid["bleu"] == pytest.approx(bleu(folder / "corpus" / "valid.de", text), abs=0.1)


@pytest.mark.slow
def test_sentences_translate_the_same_alone_and_in_a_batch(demo):
    folder, _ = demo
    lines = (folder / "corpus" / "test.en").read_text().splitlines()
    lines += [" ".join(reversed(line.split())) for line in lines]  # these leave the model in doubt
    text = "\n".join(lines) + "\n"
    alone = translate(folder / "model", text, "--batch-tokens", 1).splitlines()
    together = translate(folder / "model", text).splitlines()
    assert len(lines) == 1000
    assert sum(a == b for a, b in zip(alone, together, strict=True)) >= 995


def test_beam_scores_equal_uncached_rescoring(demo):
    folder, _ = demo
    paths = {"ATTEND_MODEL": folder / "model", "ATTEND_SOURCE": folder / "corpus" / "test.en"}
    assert subprocess.run("trained_model_test", env={**os.environ, **paths}).returncode == 0


def test_each_line_gets_one_line_in_order(demo, tmp_path):
    model = shutil.copytree(demo[0] / "model", tmp_path / "copied")
    long, short = "Today the happy daughter has sold the big knife.", "The bird wakes a cat."
    lines = translate(model, f"\n{short}\n  \n{long}\r\nodd\u2028\x0c\u2603\n\n{short}").split("\n")
    assert lines[1] == lines[6] == translate(model, short).strip() != lines[3]
    assert lines[3] == translate(model, long).strip()
    assert [bool(line) for line in lines[:4] + lines[5:]] == [0, 1, 0, 1, 0, 1, 0]
    assert translate(model, "") == ""


def test_sinusoids_take_a_longer_sentence_than_any_in_training(demo):
    longest = json.loads((demo[0] / "data" / "manifest.json").read_text())["longest"]["source"]
    words = (demo[0] / "corpus" / "test.en").read_text().split()[: 2 * longest]
    result = attend(
        "translate", demo[0] / "model", "--no-split-sentences", stdin=" ".join(words).encode()
    )
    german = set((demo[0] / "corpus" / "train.de").read_text().split())
    assert len(german.intersection(result.stdout.split())) >= 3


def test_no_line_with_text_comes_out_empty_or_with_a_control_character(demo):
    text = "A dog runs on the beach 😀🐶\n😀\n.\n\ufffd\nж\n" * 10
    for search in ("--beam", 12, "--alpha", 0), ("--sample", "--temperature", 100):
        lines = translate(demo[0] / "model", text, *search).split("\n")[:-1]
        assert len(lines) == 50 and all(line.strip() for line in lines)
        assert not {"Cc", "Zl", "Zp"} & set(map(unicodedata.category, "".join(lines)))


@pytest.mark.slow
def test_repeats_and_unknown_words_can_be_forbidden(corpus, tmp_path):
    data = prepare_part(corpus, tmp_path, 100, vocabulary=("--pre-split", "--vocab-size", 6))
    train(data, tmp_path / "run", "train.steps=20", "train.warmup_steps=5", "train.peak_lr=0.01")

    def words(*flags):
        return translate(tmp_path / "run", "The bird wakes a cat.", *flags).split()

    assert words().count("<unk>") > 1 and "<unk>" not in words("--no-unk")
    once = words("--no-repeat-ngram", 1)
    assert len(set(once)) == len(once) > 0


def test_mistakes_lose_nothing(demo, tmp_path):
    model, text = demo[0] / "model", tmp_path / "text"
    text.write_text("A cat laughs.\n")
    attend("translate", model, "--input", text, "--output", text, status=2)
    with text.open() as redirected:
        assert (
            subprocess.run(
                ["attend", "translate", model, "--output", text], stdin=redirected
            ).returncode
            == 2
        )
    assert "holds no model" in attend("translate", tmp_path, "--output", text, status=2).stderr
    assert "from 1 to" in attend("translate", model, "--beam", 0, status=2).stderr
    assert text.read_text() == "A cat laughs.\n"
    full = attend("translate", model, "--input", text, "--output", "/dev/full", status=1)
    assert "No space left" in full.stderr


@pytest.mark.slow
def test_odd_input_is_translated_or_refused_before_anything_is_lost(demo, tmp_path):
    model, output = demo[0] / "model", tmp_path / "output"
    plain = translate(model, "A cat laughs.\n")
    sgml = '<srcset><doc><seg id="1">A cat laughs.</seg></doc></srcset>'.encode("utf-16")
    output.write_text("earlier\n" * 9)
    result = attend("translate", model, "--output", output, stdin=b"Gr\xfc\xdfe\n", status=2)
    assert "Latin-1" in result.stderr and output.read_text() == "earlier\n" * 9
    attend("translate", model, "--output", output, stdin=sgml)
    assert output.read_text() == plain

    assert "1 MiB" in attend("translate", model, stdin=b"cat " * 400_000, status=2).stderr
    result = attend("translate", model, stdin=b"A \xff\n\xff\nA cat laughs.\nA cat.\n")
    assert "lines 1, 2: found bytes" in result.stderr
    assert result.stdout.splitlines(keepends=True)[1:3] == ["\ufffd\n", plain]
    as_json = b'{"cat": "A cat laughs."}\n'
    assert "--plain-text" in attend("translate", model, stdin=as_json, status=2).stderr
    assert attend("translate", model, "--plain-text", stdin=as_json).stdout.count("\n") == 1


@pytest.mark.slow
def test_a_pair_that_cannot_be_scored_still_gets_a_row(demo, tmp_path):
    given = tmp_path / "given"
    given.write_bytes(
        b"Eine Katze \xe4\n" + b"ja " * 9000 + b"\n" + b"a" * (2 << 20) + b"\nEine Katze lacht.\n"
    )
    result = attend("translate", demo[0] / "model", "--score", given, stdin=b"A cat laughs.\n" * 4)
    stray, many_tokens, many_bytes, sound = (score for _, score, _, _ in rows_of(result.stdout))
    assert many_tokens == many_bytes == -math.inf < stray < sound
    assert "line 1: found bytes" in result.stderr and "2 line(s) get the score" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("program", ["gzip", "bzip2", "xz", "zstd"])
def test_an_output_is_compressed_if_it_is_named_so(demo, tmp_path, program):
    output = tmp_path / (
        "out." + {"gzip": "gz", "bzip2": "bz2", "zstd": "zst"}.get(program, program)
    )
    plain = translate(demo[0] / "model", "A cat laughs.\n")
    for text in "", "1\n" * 4000 + "A cat laughs.\n":  # no window, and two
        translate(demo[0] / "model", text, "--output", output)
        unpacked = subprocess.check_output([program, "-dc", output], text=True)
        assert unpacked == text.replace("A cat laughs.\n", plain)


def rows_of(text):
    return [
        (int(n), float(a), float(b), t) for n, a, b, t in (r.split("\t") for r in text.splitlines())
    ]


@pytest.mark.slow
def test_lists_samples_and_given_translations(demo, tmp_path):
    model, text = demo[0] / "model", "A cat laughs.\n\nThe bird wakes a cat.\n"
    listed = rows_of(translate(model, text, "--n-best", 3))
    assert [row[0] for row in listed] == [1, 1, 1, 2, 3, 3, 3]
    assert listed[0][1] > listed[1][1] > listed[2][1]
    best = translate(model, text, "--output", tmp_path / "best") or (tmp_path / "best").read_text()
    assert best.splitlines() == [listed[i][3] for i in (0, 3, 4)]
    given = rows_of(translate(model, text, "--score", tmp_path / "best"))
    assert given[2][1:3] == pytest.approx(listed[4][1:3], abs=1e-3)

    hot = "--sample", "--temperature", 3
    drawn = translate(model, text, *hot)
    assert drawn == translate(model, text, *hot, "--batch-tokens", 1)
    assert best != drawn != translate(model, text, *hot, "--seed", 2)
    assert translate(model, text, *hot, "--top-k", 1) == translate(model, text, "--beam", 1)
    assert "--beam 5" in attend("translate", model, "--n-best", 5, status=2).stderr


def test_each_line_is_answered_before_the_next_is_asked(demo):
    model, lines = demo[0] / "model", ["A cat laughs.\n", "\n", "B\n"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    answers = ""
    with subprocess.Popen(["timeout", "60", "attend", "translate", model], **pipes) as process:
        for line in lines:
            process.stdin.write(line)
            process.stdin.flush()
            answers += process.stdout.readline()
    assert process.returncode == 0 and answers == translate(model, "".join(lines))

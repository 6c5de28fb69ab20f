"""What the published models of fairseq and OPUS-MT need, on stand-ins that those programs wrote."""

import json
import shutil

import pytest
from conftest import ROOT, attend
from runs import fine_tune, inspect, metrics, weights_hash
from texts import prepare, write

pytestmark = pytest.mark.slow

FIXTURES = ROOT / "tests" / "fixtures" / "foreign"
M2M = FIXTURES / "fairseq-m2m"


def imported(path, out, *flags):
    attend("import", path, "--out", out, *flags)
    return out


@pytest.fixture(scope="module")
def m2m(tmp_path_factory):
    out = tmp_path_factory.mktemp("m2m") / "model"
    return imported(M2M, out, "--segmenter", M2M / "spm.128k.model")


def test_m2m_takes_raw_text_and_writes_the_language_that_it_is_told(m2m):
    verdict = json.loads((M2M / "verdict.json").read_text())
    translate = "translate", m2m, "--input", M2M / "raw.source.txt", "--beam", 1
    german = attend(*translate, *verdict["options"]).stdout.splitlines()
    assert german == [line.replace(" ", "").replace("▁", " ").strip() for line in verdict["greedy"]]
    assert attend(*translate, "--tag", "__en__", "--prefix", "__uc__").stdout.isupper()
    two_sentences = b"__en__ A cat sleeps . A dog sees the cat .\n"
    both = attend("translate", m2m, "--prefix", "__uc__", "--split-sentences", stdin=two_sentences)
    assert both.stdout.isupper()

    assert "--prefix, with one of __de__" in attend(*translate, "--tag", "__en__", status=2).stderr
    assert "needs a tag" in attend(*translate, "--prefix", "__de__", status=2).stderr


def test_m2m_is_fine_tuned_on_text_with_its_language_tokens(m2m, tmp_path):
    def with_token(token, name):
        return b"".join(token + line for line in (M2M / name).read_bytes().splitlines(True))

    source, target = (
        with_token(b"__en__ ", "raw.source.txt"),
        with_token(b"__de__ ", "raw.target.txt"),
    )
    files = write(tmp_path, source, target)
    prepare(
        tmp_path / "data", "--train", *files, "--valid", *files, "--keep-overlap", "--vocab", m2m
    )
    settings = "train.steps=1", "train.valid_every=1", "train.subword_dropout=0.1"
    fine_tune(m2m, tmp_path / "data", tmp_path / "run", *settings)
    output = attend("translate", m2m, "--input", files[0], "--prefix", "__de__", "--beam", 1).stdout
    score = attend("score", M2M / "raw.target.txt", "--json", stdin=output.encode())
    first = metrics(tmp_path / "run", "valid")[0]
    assert first["chrf"] == pytest.approx(json.loads(score.stdout)["chrf"], abs=0.1)

    assert "--prefix" not in attend("report", tmp_path / "run", "--out", tmp_path / "r.html").stderr

    bare = files[0], M2M / "raw.target.txt"
    folders = "--init", m2m, "--data", tmp_path / "bare", "--out", tmp_path / "refused"
    for part in "--train", "--valid":
        sets = "--train", *files, part, *bare, "--keep-overlap"
        prepare(tmp_path / "bare", *sets, "--vocab", m2m, "--overwrite")
        assert "begin each target line" in attend("train", "tiny", *folders, status=2).stderr


@pytest.mark.parametrize("search", [("--beam", 3), ("--sample",), ("--workers", 2)], ids=str)
def test_a_prefix_begins_each_line_once(demo, search):
    translate = "translate", demo[0] / "model", "--prefix", "Leider ü", *search
    text = b"The cat sleeps. The dog runs.\n\nA man laughs.\n"
    lines = attend(*translate, stdin=text).stdout.splitlines()
    assert [line.find("Leider ü") for line in lines] == [0, -1, 0]
    assert lines[0].count("Leider ü") == 1 and len(lines[2]) > len("Leider ü")


def test_fairseqs_pad_is_never_drawn(tmp_path):
    model = imported(FIXTURES / "fairseq-wmt19", tmp_path / "model")
    hot = "--sample", "--temperature", 100, "--input", FIXTURES / "fairseq-wmt19" / "source.txt"
    words = attend("translate", model, *hot, "--n-best", 5).stdout.split()
    assert "<s>" in words and "<pad>" not in words  # which are equally unlikely
    prefix = attend("translate", model, "--prefix", "nonesuch", stdin=b"A cat\n", status=2)
    assert "cannot spell" in prefix.stderr


def test_folders_as_they_are_unpacked(tmp_path):
    for name, file in ("fairseq-wmt19", "checkpoint_last.pt"), ("marian-tied", "model.npz"):
        by_file = imported(FIXTURES / name / file, tmp_path / f"{name}-file")
        assert weights_hash(imported(FIXTURES / name, tmp_path / name)) == weights_hash(by_file)
    shape = inspect(tmp_path / "fairseq-wmt19")["model"]
    assert (shape["d_ff"], shape["decoder_d_ff"]) == (64, 32)


def test_a_piece_that_is_not_utf8_keeps_only_its_row(tmp_path):
    folder = shutil.copytree(FIXTURES / "marian-untied", tmp_path / "folder")
    *lines, last = (folder / "vocab.en.yml").read_bytes().splitlines()
    (folder / "vocab.en.yml").write_bytes(b"\n".join([*lines, b"caf\xe9: " + last.split()[-1]]))
    plain = imported(FIXTURES / "marian-untied", tmp_path / "plain")
    assert weights_hash(imported(folder, tmp_path / "model")) == weights_hash(plain)


@pytest.mark.parametrize(
    "script", ["$MOSES/replace-unicode-punctuation.perl |", """sed -e "s/’/\\'/g" |""", "cat |"]
)
def test_opus_mts_punctuation_is_mapped_where_its_script_does(tmp_path, script):
    folder = shutil.copytree(FIXTURES / "marian-tied", tmp_path / "folder")
    (folder / "preprocess.sh").write_text(f"#!/bin/bash\n{script}\nspm_encode --model $2\n")
    model = imported(folder, tmp_path / "model")
    source = "The “cat” doesn’t sleep…\n" + """The "cat" doesn't sleep...\n"""
    files = write(tmp_path, source.encode(), b"Die Katze\n" * 2)
    rows = attend("translate", model, "--input", files[0], "--score", files[1]).stdout.splitlines()
    assert (rows[0][1:] == rows[1][1:]) == (script != "cat |")
    prepare(tmp_path / "data", "--train", *files, "--vocab", model)
    assert ("replacements" in (tmp_path / "data" / "vocabulary.json").read_text()) == (
        script != "cat |"
    )
    export = "export", model, "--format", "marian-npz", "--out", tmp_path / "exported"
    if script != "cat |":
        assert "preprocess.sh" in attend(*export, status=2).stderr
        export = *export, "--force"
    attend(*export)

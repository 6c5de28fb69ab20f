"""Students beside real Marian and Firefox's engine, and Marian's .bin files."""

import gzip
import re
import shutil
import subprocess

import pytest
import sacrebleu
from conftest import ROOT, attend, environment, first_lines, prepare_part
from foreign import marian
from runs import fine_tune, inspect, metrics, train, validation_log_probabilities, weights_hash
from texts import prepare

FIXTURE = ROOT / "tests" / "fixtures" / "foreign" / "marian-ssru"
BIN = "model.intgemm.alphas.bin"


def test_a_bin_that_marian_wrote_has_the_weights_of_its_npz(tmp_path):
    for kind in "npz", "bin":
        attend("import", FIXTURE / f"model.{kind}", "--out", tmp_path / kind)
    assert weights_hash(tmp_path / "bin") == weights_hash(tmp_path / "npz")


@pytest.mark.slow
def test_a_damaged_bin_is_refused(tmp_path):
    content = (FIXTURE / "model.bin").read_bytes()
    shutil.copy(FIXTURE / "vocab.spm", tmp_path)
    for name, damaged, words in (
        ("model.bin", content[: len(content) // 2], "cut short"),
        ("model.bin", content[:24] + b"\x01\x18" + content[26:], "type 0x1801"),
        ("model.bin", b"", "no model of Marian's"),
        ("model.bin.gz", gzip.compress(content), "unpack it"),
    ):
        (tmp_path / name).write_bytes(damaged)
        refused = attend("import", tmp_path / name, "--out", tmp_path / "model", status=2)
        assert words in refused.stderr and not (tmp_path / "model").exists()


@pytest.mark.slow
def test_the_papers_decoder_is_refused_with_every_reason(data, tmp_path):
    train(data, tmp_path / "run", "train.steps=1")
    export = "export", tmp_path / "run", "--format", "bergamot", "--out", tmp_path / "export"
    message = attend(*export, status=2).stderr
    assert all(reason in message for reason in ("not ssru", "d_model is no multiple of 64"))


# Neither size of the vocabularies fills the engine's last tile.
@pytest.fixture(scope="module", params=[(), ("--separate-vocabs",)], ids=["joint", "separate"])
def student(request, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("student")
    vocabulary = "--vocab-size", 451 if request.param else 603, "--align", *request.param
    data = prepare_part(corpus, folder, 6000, 100, vocabulary)
    settings = "model.d_model=64", "train.steps=500", "train.batch_tokens=1200", "train.noise=0"
    settings += ("train.tune_length_penalty=false", "train.threads=1", "train.device=cpu")
    attend("train", "student", "--data", data, "--out", folder / "run", *settings, "--workers", 1)
    attend("export", folder / "run", "--out", folder / "export")
    return folder


def in_bergamot(export, text, *flags):
    program = environment("bergamot") / "bin" / "python", ROOT / "bench" / "bergamot_translate.py"
    command = *program, export / "config.yml", *flags
    return subprocess.check_output(command, input=text).decode().splitlines()


def greedy(model, text, *flags):
    return attend("translate", model, "--beam", 1, *flags, stdin=text).stdout.splitlines()


def bleu(outputs, references):
    return sacrebleu.corpus_bleu(outputs, [references]).score


@pytest.mark.slow
def test_marian_gives_an_exported_students_log_probabilities(student):
    environment("marian")
    out = student / "npz"
    attend("export", student / "run", "--format", "marian-npz", "--out", out)
    names = re.findall(r"vocab[\w.]*\.spm", (out / "decoder.yml").read_text())
    texts = [student / "data" / f"valid.{side}.txt" for side in ("source", "target")]
    theirs = marian.judge(out / "model.npz", [out / name for name in names], texts)
    ours = validation_log_probabilities(student / "run", student / "data")
    assert ours == pytest.approx(sum(theirs.log_probabilities, []), abs=1e-3)
    assert (
        bleu(theirs.greedy, greedy(student / "run", texts[0].read_bytes(), "--no-shortlist")) > 99
    )


@pytest.mark.slow
def test_the_engine_translates_as_attend_does(student, corpus, tmp_path):
    text = first_lines(corpus / "test.en", 200)
    ours = greedy(student / "run", text)
    assert bleu(ours, first_lines(corpus / "test.de", 200).decode().splitlines()) > 40
    assert bleu(greedy(student / "run", text, "--no-shortlist"), ours) > 95
    assert bleu(in_bergamot(student / "export", text), ours) > 90

    export = shutil.copytree(student / "export", tmp_path / "export")
    config = (export / "config.yml").read_text()
    (export / "config.yml").write_text(config.replace('.bin",false]', '.bin",true]'))  # checks it
    assert bleu(in_bergamot(export, text), ours) > 90
    (export / "config.yml").write_text(re.sub("shortlist.*\n", "", config))
    assert bleu(in_bergamot(export, text), ours) > 90


@pytest.mark.slow
def test_the_engine_carries_a_tag_to_its_words_translation(student, corpus):
    lines = [line for line in (corpus / "test.en").read_text().splitlines() if " dog " in line]
    marked = "".join(line.replace(" dog ", " <b>dog</b> ", 1) + "\n" for line in lines)
    outputs = in_bergamot(student / "export", marked.encode(), "--html")
    assert len(outputs) == len(lines) >= 5 and all("<b>" in output for output in outputs)
    assert sum(bool(re.search("<b>[^<]*Hund", x)) for x in outputs) >= 0.7 * len(lines)


@pytest.mark.slow
def test_a_student_that_would_misplace_tags_is_refused(student, tmp_path):
    fine_tune(student / "run", student / "data", tmp_path / "tuned", "train.steps=1")
    export = "export", tmp_path / "tuned", "--out", tmp_path / "export"
    assert "misplace HTML tags" in attend(*export, status=2).stderr
    assert not (tmp_path / "export").exists()
    attend(*export, "--force")
    assert (tmp_path / "export" / BIN).exists()


@pytest.mark.slow
def test_a_model_as_mozilla_publishes_it_is_imported_and_fine_tuned(student, corpus, tmp_path):
    published = tmp_path / "published"
    published.mkdir()
    for ours, theirs in {
        BIN: "model.ende.intgemm.alphas.bin",
        "lex.s2t.bin": "lex.50.50.ende.s2t.bin",
        "vocab.spm": "vocab.ende.spm",
        "vocab.source.spm": "srcvocab.ende.spm",
        "vocab.target.spm": "trgvocab.ende.spm",
    }.items():
        if (student / "export" / ours).exists():
            shutil.copy(student / "export" / ours, published / theirs)
    model = tmp_path / "model"
    attend("import", published, "--out", model)
    attend("import", student / "export", "--out", tmp_path / "ours")
    assert weights_hash(model) == weights_hash(tmp_path / "ours")
    assert inspect(model)["model"]["decoder_kind"] == "ssru"
    assert (model / "shortlist.bin").read_bytes() == (student / "export/lex.s2t.bin").read_bytes()
    exact = validation_log_probabilities(student / "run", student / "data")
    rounded = validation_log_probabilities(model, student / "data")
    assert 0 < sum(abs(a - b) for a, b in zip(exact, rounded, strict=True)) < 0.03 * len(exact)

    texts = [corpus / f"test.{side}" for side in ("en", "de")]
    prepare(
        tmp_path / "data", "--train", *texts, "--valid", *texts, "--keep-overlap", "--vocab", model
    )
    rate = (
        "train.peak_lr=0.0003",
        "train.warmup_steps=2",
        "model.dropout=0",
        "train.label_smoothing=0",
    )
    length = "train.steps=20", "train.valid_every=20", "train.valid_beam=0"
    fine_tune(
        model, tmp_path / "data", tmp_path / "tuned", *rate, *length, "train.guided_alignment=0.1"
    )
    before, after = (line["nll"] for line in metrics(tmp_path / "tuned", "valid"))
    assert after < before
    attend("export", tmp_path / "tuned", "--out", tmp_path / "again")
    text = first_lines(corpus / "valid.en", 100)
    assert bleu(in_bergamot(tmp_path / "again", text), greedy(tmp_path / "tuned", text)) > 90

"""train.noise, and what a model that was trained with it can do: capitals and a glossary."""

import pytest
from conftest import attend, prepare_part
from runs import column, inspect, resumes, train
from texts import lines_of


def test_one_rank_and_four_agree_with_all_noise_also_across_a_resume(corpus, tmp_path):
    """A step holds few of the pieces, and noise brings ones that no stored pair has."""
    data = prepare_part(corpus, tmp_path / "text", 30, vocabulary=())
    settings = ["train.noise=5", "train.guided_alignment=0.1", "train.batch_tokens=150"]
    settings += ["train.subword_dropout=0.1", "train.both_directions_epochs=1"]
    one, four, plain = tmp_path / "one", tmp_path / "four", tmp_path / "plain"
    train(data, one, *settings, "train.steps=10")
    train(data, four, *settings, "train.steps=4", ranks=4)
    train(data, four, "train.batch_tokens=150", "train.steps=10", ranks=4)
    assert resumes(four) == [4]
    for name in "source_tokens", "target_tokens":
        assert column(four, name) == column(one, name)
    for name in "grad_norm", "alignment":
        assert column(four, name) == pytest.approx(column(one, name), rel=1e-4)
    train(data, plain, *settings, "train.steps=10", "train.noise=0")
    assert sum(column(one, "source_tokens")) > 1.1 * sum(column(plain, "source_tokens"))


def test_noise_that_the_vocabulary_rules_out_is_refused_or_left_out(corpus, tmp_path):
    words = prepare_part(corpus, tmp_path / "words", 30, vocabulary=["--pre-split"])
    two = prepare_part(corpus, tmp_path / "two", 30, vocabulary=["--separate-vocabs"])
    run = tmp_path / "run"
    assert "needs a SentencePiece" in train(words, run, "noise.typos=0.1", status=2).stderr
    assert "needs one vocabulary" in train(two, run, "noise.hints=0.1", status=2).stderr
    train(two, run, "train.noise=1", "train.steps=1")
    (tmp_path / "terms.tsv").write_text("dog\tHund\n")
    error = attend("translate", run, "--glossary", tmp_path / "terms.tsv", status=2).stderr
    assert "cannot mark a term" in error


def test_a_glossary_needs_a_model_that_was_trained_for_it_and_whole_rows(data, tmp_path):
    def error_of(run, content, *options):
        (tmp_path / "terms.csv").write_bytes(content)
        glossary = "--glossary", tmp_path / "terms.csv"
        return attend("translate", run, *glossary, *options, status=2).stderr

    train(data, tmp_path / "plain", "train.steps=1")
    train(data, tmp_path / "hints", "train.steps=1", "noise.hints=0.5")
    assert "--init and train.noise=1" in error_of(tmp_path / "plain", b"dog,Hund\n")
    (tmp_path / "terms.tsv").write_text("dog\tVierbeiner\n")
    glossary = "--glossary", tmp_path / "terms.tsv", "--beam", 1
    done = attend("translate", tmp_path / "hints", *glossary, stdin=b"a cat\na dog\n")
    assert "line 2: 1 translation(s) lack a term" in done.stderr
    blank = b"\n" * 5000  # more than are read at once
    for text, warns in (b"ein Vierbeiner\n" + blank, True), (b"a dog\n" + blank, False):
        done = attend("translate", tmp_path / "hints", *glossary, stdin=text)
        assert ("holds no term of the glossary" in done.stderr) == warns
    assert "holds no term" in error_of(tmp_path / "hints", b"en,de\n", "--columns", "en,de")
    assert "line 2" in error_of(tmp_path / "hints", b"dog,Hund\ncat\n")
    assert "also the input" in error_of(
        tmp_path / "hints", b"a,b\n", "--output", tmp_path / "terms.csv"
    )


@pytest.fixture(scope="module")
def robust(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("robust")
    data = prepare_part(corpus, folder, 20000, vocabulary=())
    settings = "train.steps=900", "train.noise=1", "noise.hints=0.4", "noise.upper_case=0.3"
    attend("train", "auto", "--data", data, "--out", folder / "run", *settings)
    attend("average", folder / "run", "--last", 1, "--out", folder / "model")
    assert inspect(folder / "run")["status"]["state"] == "done"
    return folder / "model"


def translate(model, lines, *options):
    text = "".join(f"{line}\n" for line in lines).encode()
    return attend("translate", model, *options, stdin=text).stdout.splitlines()


@pytest.mark.slow
def test_the_model_itself_reads_capitals(robust, corpus):
    sources = lines_of(corpus / "test.en")[:100]
    plain, upper = (
        translate(robust, sources),
        translate(robust, map(str.upper, sources), "--no-protect"),
    )
    assert sum(one == another for one, another in zip(plain, upper, strict=True)) >= 80


@pytest.mark.slow
def test_a_term_gets_the_glossarys_translation_against_all_that_was_learned(
    robust, corpus, tmp_path
):
    sources = [line for line in lines_of(corpus / "test.en") if " dog " in line][:40]
    table = tmp_path / "terms.tsv"
    table.write_text("dog\tLehrer\nDog\tKind\nhot dog\tWurst\n")
    assert sum("Lehrer" in line for line in translate(robust, sources)) < len(sources) / 4
    outputs = translate(robust, sources, "--glossary", table, "--workers", 2)
    assert sum("Lehrer" in line for line in outputs) >= 0.9 * len(sources) > 0

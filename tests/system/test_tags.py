"""Tags before the sources: preparing them, training with them, and translating."""

import json
import random

import pytest
from conftest import attend
from runs import inspect, metrics, train
from texts import SOURCE, TARGET, prepare, refusal, stored_text, write

WORDS = {">>de<<": "Hund Katze Maus", ">>fr<<": "chien chat souris"}


def text_in(folder, tag):
    """The same sources for both languages, so that only the tag tells them apart."""
    chosen = random.Random(1).choices(range(3), k=200)
    sides = (["dog", "cat", "mouse"], WORDS[tag].split())
    files = write(
        folder, *("".join(f"{side[n]}\n" for n in chosen).encode() for side in sides), tag
    )
    return *files, "--tag", tag


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("both")
    de, fr = (text_in(folder, tag) for tag in WORDS)
    prepare(
        folder / "data",
        "--train",
        *de,
        "--train",
        *fr,
        "--valid",
        *fr,
        "--keep-overlap",
        "--vocab-size",
        320,
    )
    quick = "train.warmup_steps=10", "train.peak_lr=0.01", "train.steps=80", "train.log_every=99"
    train(folder / "data", folder / "run", *quick, "model.dropout=0", "train.valid_every=80")
    return folder


def translate(model, text, *flags, **options):
    return attend("translate", model, *flags, stdin=text.encode(), **options)


def test_a_tag_is_one_token_before_each_source(both):
    manifest = json.loads((both / "data" / "manifest.json").read_text())
    for corpus, tag in zip(
        [*manifest["training"], *manifest["validation"]], [*WORDS, ">>fr<<"], strict=True
    ):
        assert {
            line.split("|")[0] for line in stored_text(both / "data", corpus, "source", "|")
        } == {tag}
    assert (both / "data" / "valid.source.txt").read_text().startswith(">>fr<< dog\n")


def test_the_tag_chooses_the_language(both):
    result = translate(
        both / "run", "dog\n\n >>de<< cat\n>>de<< \n>>de<< 42\nmouse\n", "--tag", ">>fr<<"
    )
    assert (result.stdout, result.stderr) == ("chien\n\nKatze\n\n42\nsouris\n", "")


@pytest.mark.parametrize(
    ("line", "flags", "cause"),
    [
        ("cat", (), "line 4: the model needs a tag"),
        (">>es<< dog", ("--tag", ">>de<<"), "line 4: the tag >>es<< is unknown"),
        ("cat", ("--tag", "fr"), "--tag is fr"),
    ],
)
def test_a_missing_or_unknown_tag_is_refused(both, line, flags, cause):
    text = f">>de<< dog\n\n42\n{line}\n"
    refused = translate(both / "run", text, *flags, status=2)
    assert cause in refused.stderr and ">>de<< >>fr<<" in refused.stderr and not refused.stdout
    assert translate(both / "run", text, *flags, "--force").stdout.count("\n") == 4


@pytest.mark.slow
@pytest.mark.parametrize("tags", [(">>de<<", ">>fr<<"), ("<2de>", "<BT>")])
def test_tags_in_the_text_are_tags_and_dedup_counts_them(tmp_path, tags):
    plain = write(tmp_path)
    by_option = [word for tag in tags for word in ("--train", *plain, "--tag", tag)]
    expected = prepare(tmp_path / "option", *by_option, "--dedup")
    sources = b"".join(
        b"%s %s" % (tag.encode(), line) for tag in tags for line in SOURCE.splitlines(True)
    )
    found = prepare(
        tmp_path / "text",
        "--train",
        *write(tmp_path, sources * 2, TARGET * 4, "tagged"),
        "--dedup",
        "--vocab-size",
        expected["vocabulary"]["size"] - 2,
    )
    assert found["tags"] == expected["tags"] == {"known": sorted(tags), "needed": True}
    assert found["pairs"] == expected["pairs"] == 6
    assert stored_text(tmp_path / "text", found["training"][0], "source", "|")[0].startswith(
        tags[0] + "|"
    )


@pytest.mark.slow
def test_a_ready_vocabulary_gets_the_tags_of_a_later_corpus(data, tmp_path):
    first = "--vocab", data, "--train", *write(tmp_path)
    tagged = b"".join(b"<BT> " + line for line in SOURCE.splitlines(True))
    files = write(tmp_path, tagged, name="tagged")
    by_option = prepare(tmp_path / "option", *first, "--train", *write(tmp_path), "--tag", "<BT>")
    in_text = prepare(tmp_path / "text", *first, "--train", *files)
    piped = prepare(tmp_path / "piped", *first, "--train", "-", files[1], stdin=tagged)
    for found in in_text, piped:
        assert [found[key] for key in ("content_hash", "tags", "vocabulary")] == [
            by_option[key] for key in ("content_hash", "tags", "vocabulary")
        ]


@pytest.mark.slow
def test_markup_is_no_tag(tmp_path):
    files = write(tmp_path, b"<b> dog</b>\n<p> cat\n<i>mouse\n" * 5, b"Hund\n<p> Katze\nMaus\n" * 5)
    assert "tags" not in prepare(tmp_path / "data", "--train", *files)


@pytest.mark.slow
def test_the_only_tag_is_implied_and_one_of_two_must_be_given(tmp_path):
    de, fr = (text_in(tmp_path, tag) for tag in WORDS)
    untagged = "--valid", *de[:2], "--keep-overlap"
    assert "add --tag" in refusal(tmp_path, "--train", *de, "--train", *fr, *untagged)
    prepare(tmp_path / "data", "--train", *de, *untagged)
    assert (tmp_path / "data" / "valid.source.txt").read_text().startswith(">>de<< dog\n")
    train(tmp_path / "data", tmp_path / "run", "train.steps=1", "model.positions=marian")
    attend("export", tmp_path / "run", "--format", "marian-npz", "--out", tmp_path / "marian")
    attend("import", tmp_path / "marian", "--out", tmp_path / "back")
    limit = "--max-length-ratio", 1, "--n-best", 2
    implied = translate(tmp_path / "run", "dog\n", *limit).stdout
    assert implied == translate(tmp_path / "back", ">>de<< dog\n", *limit).stdout


@pytest.mark.slow
def test_tags_reach_scores_sentences_averages_and_exports(both, tmp_path):
    attend("average", both / "run", "--last", 1, "--out", tmp_path / "average")
    attend("export", tmp_path / "average", "--format", "safetensors", "--out", tmp_path / "out")
    attend("import", tmp_path / "out", "--out", tmp_path / "model")
    model = tmp_path / "model"
    assert inspect(model)["tags"] == {"known": [*WORDS], "needed": True}
    (tmp_path / "given").write_text("chien\n")
    inline, by_option = (
        translate(model, text, "--score", tmp_path / "given", *flags).stdout
        for text, flags in ((">>fr<< dog\n", ()), ("dog\n", ("--tag", ">>fr<<")))
    )
    assert inline == by_option and float(inline.split("\t")[2]) > -1
    split = translate(model, "Dog! Dog!\n", "--tag", ">>fr<<").stdout.split()
    assert split == 2 * translate(model, ">>fr<< Dog!\n").stdout.split()
    drawn = translate(model, "dog\n" * 300, "--tag", ">>fr<<", "--sample", "--temperature", 100)
    assert ">>fr<<" not in drawn.stdout


@pytest.mark.slow
def test_a_model_takes_on_a_new_tag(both, tmp_path):
    french = text_in(tmp_path, ">>fr<<")
    corpora = "--train", *french[:2], "--train", *french[:2], "--tag", "<BT>", "--valid", *french
    prepare(tmp_path / "data", *corpora, "--keep-overlap", "--vocab", both / "run")
    train(
        tmp_path / "data",
        tmp_path / "run",
        "--init",
        both / "run",
        "train.steps=1",
        "train.valid_every=1",
    )
    before, after = inspect(both / "run"), inspect(tmp_path / "run")
    assert after["vocabulary_size"] == before["vocabulary_size"] + 1
    assert after["tags"] == {"known": ["<BT>", *WORDS], "needed": False}
    known = metrics(both / "run", "valid")[-1]["nll"]
    assert metrics(tmp_path / "run", "valid")[0]["nll"] == pytest.approx(known, abs=0.01)
    assert translate(tmp_path / "run", "dog\n<b> cat\n").stderr == ""
    assert "<bt> is unknown" in translate(tmp_path / "run", "<bt> cat\n", status=2).stderr
    reversing = "train.both_directions_epochs=1"
    assert "have tags" in train(tmp_path / "data", tmp_path / "no", reversing, status=2).stderr


@pytest.mark.slow
def test_tags_that_cannot_be_meant_are_refused(data, tmp_path):
    de, fr = (text_in(tmp_path, tag) for tag in WORDS)
    assert "no training corpus" in refusal(tmp_path, "--train", *de, "--valid", *fr, "--pre-split")
    train(data, tmp_path / "run", "train.steps=1")
    assert "without tags" in translate(tmp_path / "run", "a\n", "--tag", "<BT>", status=2).stderr
    assert "without tags" in translate(tmp_path / "run", ">>fr<< a\n", status=2).stderr

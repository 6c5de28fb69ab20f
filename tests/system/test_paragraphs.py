"""How translate cuts a line for its model, and what it passes through."""

import itertools

import pytest
from conftest import attend
from runs import inspect, train
from texts import prepare, write

SENTENCES = {
    "The cat sleeps.": "Die Katze schläft.",
    "Two men sing!": "Zwei Männer singen!",
    "Open example.org/find?q=dog now.": "Öffne jetzt example.org/find?q=dog.",
    "« Where to ? » she asked.": "„Wohin?“, fragte sie.",
    "It is tzv. Bread.": "Es ist sogenanntes Brot.",
}
BY_HEART = (
    "train.steps=150",
    "train.warmup_steps=20",
    "train.peak_lr=0.01",
    "model.dropout=0",
    "train.log_every=999",
)


def model_of(pairs, folder):
    files = write(folder, *("\n".join(side).encode() for side in zip(*pairs, strict=True)))
    prepare(folder / "data", "--train", *files)
    train(folder / "data", folder / "run", *BY_HEART)
    return folder / "run"


def translate(model, *lines, flags=()):
    result = attend(
        "translate", model, *flags, stdin="".join(f"{line}\n" for line in lines).encode()
    )
    assert result.stderr == ""
    return result.stdout.splitlines()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return model_of([*SENTENCES.items()] * 2, tmp_path_factory.mktemp("sentences"))


def test_every_sentence_of_a_line_is_translated_and_nothing_else_is_cut(model):
    paragraph, expected = " ".join(SENTENCES), " ".join(SENTENCES.values())
    as_learned = ["--no-protect"]  # the model knows the address by heart, and no stand-in
    outputs = translate(model, paragraph, "", *SENTENCES, flags=as_learned)
    assert outputs == [expected, "", *SENTENCES.values()]
    assert translate(model, paragraph, flags=["--no-split-sentences"]) != [expected]


def test_text_without_letters_comes_through(model):
    odd = "-", "  47.11  (2)", "😀", "1. 2. 3."
    assert translate(model, *odd, "Two men sing! 🎉") == [*odd, "Zwei Männer singen! 🎉"]
    assert translate(model, "4711", flags=["--translate-letterless"]) != ["4711"]


@pytest.mark.slow
def test_no_line_is_too_long(model):
    [many] = translate(model, "The cat sleeps. " * 3000 + "Two men sing!")
    assert many == "Die Katze schläft. " * 3000 + "Zwei Männer singen!"
    run_on = "cat " * 9000 + "; " + "7 " * 20000
    rows = attend("translate", model, "--beam", 1, stdin=run_on.encode()).stdout
    assert (
        rows.count("\n") == 1 and rows.count("7") > 19000 and rows.count(".") + rows.count("!") > 50
    )


@pytest.mark.slow
def test_a_list_has_the_best_different_texts_of_its_sentences(model):
    def rows(line):
        found = translate(model, line, flags=("--beam", 30, "--n-best", 30))
        return [(float(row.split("\t")[1]), row.split("\t")[3]) for row in found]

    first, second = rows("The cat sleeps."), rows("Two men sing!")
    both = rows("The cat sleeps. Two men sing!")
    assert [len({text for _, text in found}) for found in (first, second, both)] == [30] * 3
    best = {}
    for (a, head), (b, tail) in itertools.product(first, second):
        best[f"{head} {tail}"] = max(a + b, best.get(f"{head} {tail}", -1e9))
    assert [score for score, _ in both] == pytest.approx(sorted(best.values())[::-1][:30], abs=1e-3)


@pytest.mark.slow
def test_a_model_of_paragraphs_gets_as_many_sentences_as_it_knows(tmp_path):
    """Only both sentences together tell which "it" is meant."""
    pairs = {
        "A dog came. It ran.": "Ein Hund kam. Er lief.",
        "A cat came. It ran.": "Eine Katze kam. Sie lief.",
    }
    run = model_of([*pairs.items()], tmp_path)
    attend("export", run, "--format", "safetensors", "--out", tmp_path / "exported")
    attend("import", tmp_path / "exported", "--out", tmp_path / "imported")
    assert inspect(run)["takes"] == "paragraphs"
    expected = [*pairs.values(), " ".join(pairs.values())]
    assert translate(tmp_path / "imported", *pairs, " ".join(pairs)) == expected
    assert translate(run, *pairs, flags=["--split-sentences"]) != expected[:2]


@pytest.mark.slow
def test_a_model_of_numbers_gets_numbers(tmp_path):
    run = model_of([("1 2", "eins zwei"), ("2 1", "zwei eins")], tmp_path)
    assert translate(run, "2 1") == ["zwei eins"]

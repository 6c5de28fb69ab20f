"""The demo's synthetic corpus."""

import re
import subprocess

import pytest

SIZES = {"train": 20_000, "valid": 200, "test": 500}


def generate(folder):
    return subprocess.run(["attend-demo-corpus", folder], capture_output=True, text=True)


def read_pairs(folder, split):
    sides = [(folder / f"{split}.{side}").read_text("utf-8").splitlines() for side in ("en", "de")]
    return list(zip(*sides, strict=True))


def words(sentences):
    return {word for sentence in sentences for word in re.findall(r"\w+", sentence)}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "corpus"
    result = generate(folder)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="module")
def pairs(corpus):
    return [pair for split in SIZES for pair in read_pairs(corpus, split)]


def test_has_its_sizes_and_says_that_it_is_synthetic(corpus):
    assert {split: len(read_pairs(corpus, split)) for split in SIZES} == SIZES
    assert "synthetic" in (corpus / "README.txt").read_text()


def test_no_sentence_occurs_twice_within_or_across_splits(pairs):
    for side in zip(*pairs, strict=True):
        assert len(set(side)) == len(side)


def test_is_the_same_every_time(corpus, tmp_path):
    assert generate(tmp_path).returncode == 0
    for file in corpus.iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


def test_is_small_and_training_has_every_word(corpus, pairs):
    training = read_pairs(corpus, "train")
    for side in (0, 1):
        assert all(5 <= len(pair[side].split()) <= 14 for pair in pairs)
        vocabulary = words(pair[side] for pair in pairs)
        assert 150 <= len(vocabulary) <= 250
        assert vocabulary == words(pair[side] for pair in training)


def test_each_phrase_has_one_translation(pairs):
    """Sentences never repeat, so the openings of the longer ones stand in for them."""
    translations = {}
    for english, german in pairs:
        if opening := re.match(r".* (that|whether|because|although) ", english):
            translations.setdefault(opening[0], []).append(german.partition(",")[0])
    assert sum(len(found) > 1 for found in translations.values()) > 500
    assert all(len(set(found)) == 1 for found in translations.values())


@pytest.mark.parametrize(
    ("english", "german"),
    [
        # Gender, case and adjective endings
        (r"^The young man ", r"^Der junge Mann "),
        (r"^A young man ", r"^Ein junger Mann "),
        (r"^A small child ", r"^Ein kleines Kind "),
        (r"^My clever aunt ", r"^Meine kluge Tante "),
        (r" an old hat\b", r" einen alten Hut\b"),
        (r" the red book\b", r" das rote Buch\b"),
        (r" (see|hear|visit|wake)\w* the dog\b", r" den Hund\b"),
        (r" (help|thank|give|show)\w* the dog\b", r" dem Hund\b"),
        (r" (help|thank|give|show)\w* a \w+ (woman|queen)\b", r" einer \w+en (Frau|Königin)\b"),
        (r" in the garden\b", r" im Garten\b"),
        (r" behind the church\b", r" hinter der Kirche\b"),
        # Word order
        (r"^The \w+ has bought ", r"^D\w+ \w+ hat .* gekauft\.$"),
        (r"^Today .* sees ", r"^Heute sieht "),
        (r"^Perhaps .* must help ", r"^Vielleicht muss .* helfen\.$"),
        (r" because .* carries ", r", weil .* trägt\.$"),
        (r" that .* has stolen ", r", dass .* gestohlen hat\.$"),
        (r" whether .* can find ", r", ob .* finden kann\.$"),
    ],
)
def test_grammar(pairs, english, german):
    translations = [target for source, target in pairs if re.search(english, source)]
    assert translations
    assert [target for target in translations if not re.search(german, target)] == []


def test_leaves_a_folder_in_use_alone(tmp_path):
    (tmp_path / "train.en").write_text("mine\n")
    result = generate(tmp_path)
    assert result.returncode == 2
    assert "already exists" in result.stderr
    assert (tmp_path / "train.en").read_text() == "mine\n"

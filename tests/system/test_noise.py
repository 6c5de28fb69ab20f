"""The noise that `attend prepare` drops by default, and corpora that run the wrong way."""

import json
import re
import unicodedata

import pytest
from conftest import ROOT, attend
from planted_noise import plant
from texts import enciphered, lines_of, pairs_in, prepare, refusal, stored_text, write_pairs

RULES = "mojibake", "few_letters", "untranslated", "wrong_language"
WORDS = "--pre-split", "--max-ratio", 0


@pytest.fixture(scope="module")
def pairs(corpus):
    return pairs_in(corpus / "train.en", corpus / "train.de")[:2000]


def dropped(folder, pairs, *options):
    files = write_pairs(folder, pairs)
    manifest = prepare(folder / "data", "--train", *files, *WORDS, "--overwrite", *options)
    return {reason: count for reason, count in manifest["dropped"].items() if count}


def kept_pairs(data):
    (corpus,) = json.loads((data / "manifest.json").read_text())["training"]
    sides = (stored_text(data, corpus, side, " ") for side in ("source", "target"))
    return list(zip(*sides, strict=True))


SENTENCE = "The polite sheep wakes my happy daughter."
NOISE = {
    "untranslated": [
        (SENTENCE, SENTENCE),
        (SENTENCE, SENTENCE.upper()),
        (SENTENCE, "the polite sheep wakes my happy daughter"),
        ("Die Katze lacht.", "Die Katze lacht!"),
    ],
    "wrong_language": [
        (SENTENCE, enciphered("Das höfliche Schaf weckt meine glückliche Tochter, weil es lacht.")),
        (SENTENCE, "Вежливая овца будит мою счастливую дочь."),
        ("礼貌的羊叫醒了我快乐的女儿。", "Das Schaf lacht."),
        (SENTENCE, "A young horse can give a beautiful guitar to his brother."),
    ],
    "few_letters": [
        (SENTENCE, "*** --- ***"),
        ("." * 40, "." * 40),
        ("12 345 | 67 890 | 13 579 | 24 680 | 1", "12 345 | 67 890 | 13 579 | 24 680 | 1"),
    ],
    "mojibake": [
        (SENTENCE, "Das höfliche Schaf lacht.".encode().decode("cp1252")),
        ("The sheep’s daughter laughs.".encode().decode("latin-1"), "Die Tochter lacht."),
        (SENTENCE, "Das h\ufffdfliche Schaf lacht."),
    ],
}
RIGHT = [
    *(
        (same, same)
        for same in ["OK", "1984", "12:30 – 14:00", "+49 (0)30 1234-5678", "Angela Merkel"]
    ),
    *(
        (same, same)
        for same in ["The Happy Sheep", "%s: %d", "https://example.org/the/happy/sheep"]
    ),
    (
        "Wolfgang Amadeus Mozart and Ludwig Beethoven",
        "Wolfgang Amadeus Mozart und Ludwig Beethoven",
    ),
    (
        "The cat laughs at ex libris and modus operandi.",
        "Die Katze lacht über ex libris und modus operandi.",
    ),
    ("01.01.2019 - 31.12.2019", "01.01.2019 - 31.12.2019"),
    ('"No... no... no!"', "„Nein ... nein ... nein!“"),
    ("<b>{0}</b> of <b>{1}</b>", "<b>{0}</b> von <b>{1}</b>"),
    ("Call +49 (0)30 1234-5678-901", "Ruf +49 (0)30 1234-5678-901 an"),
    (
        "Headache, nausea, vomiting, dizziness, fatigue",
        "Kopfweh, Übelkeit, Erbrechen, Schwindel, Müdigkeit",
    ),
    ("Unable to allocate memory", "Speicher konnte nicht reserviert werden"),
    ("The sheep is “big”.", "Das Schaf ist „groß“."),
]


def test_each_kind_of_noise_is_dropped_and_shown_and_what_stays_the_same_is_kept(tmp_path, pairs):
    noise = [pair for kind in NOISE.values() for pair in kind]
    assert dropped(tmp_path, noise + RIGHT + pairs) == {rule: len(NOISE[rule]) for rule in RULES}
    assert kept_pairs(tmp_path / "data") == RIGHT + pairs
    files = write_pairs(tmp_path, noise + pairs)
    said = attend("prepare", "--train", *files, *WORDS, "--out", tmp_path / "said").stderr
    assert f"dropped 4 untranslated (lines 1, 2, 3, 4)\n    1: {SENTENCE} ||| {SENTENCE}\n" in said
    assert dropped(tmp_path, noise + pairs, "--keep-noise") == {}


def test_an_excerpt_holds_no_control_character(tmp_path, pairs):
    files = write_pairs(tmp_path, [(f"\x1b[2J{SENTENCE}", "*** --- ***\x07"), *pairs])
    said = attend("prepare", "--train", *files, *WORDS, "--out", tmp_path / "data").stderr
    assert SENTENCE in said and "\x1b" not in said and "\x07" not in said


@pytest.mark.parametrize("every", [5, 20])
def test_a_common_wrong_language_is_not_taken_for_the_corpus_own(tmp_path, pairs, every):
    mixed = [(en, de if n % every else enciphered(de)) for n, (en, de) in enumerate(pairs)]
    assert dropped(tmp_path, mixed).keys() == {"wrong_language"}
    kept = kept_pairs(tmp_path / "data")
    assert (
        set(kept) >= set(mixed) & set(pairs) and len(set(kept) - set(pairs)) < 0.05 * 2000 / every
    )


def test_a_side_of_several_languages_loses_nothing(tmp_path, pairs):
    def many_to_one(n, line):
        return [line, enciphered(line), line[::-1]][n % 3]

    assert dropped(tmp_path, [(many_to_one(n, en), de) for n, (en, de) in enumerate(pairs)]) == {}
    tagged = [
        (f">>de<< {en}", de) if n % 10 else (f">>xx<< {en}", enciphered(de))
        for n, (en, de) in enumerate(pairs)
    ]
    assert dropped(tmp_path, tagged) == {}
    assert dropped(tmp_path, [*tagged, (f">>de<< {SENTENCE}", SENTENCE)]) == {"untranslated": 1}


def test_a_corpus_of_one_language_keeps_its_copies_and_one_of_numbers_its_numbers(tmp_path, pairs):
    corrections = [
        (en.replace(" the ", " teh ") if n % 2 else en, en) for n, (en, _) in enumerate(pairs)
    ]
    assert dropped(tmp_path, corrections) == {}
    assert dropped(tmp_path, [(en.lower().rstrip("."), en) for en, _ in pairs]) == {}
    sums = [(f"{n} + {n**3} + {n**4} + {n**2} =", str(n + n**2 + n**3 + n**4)) for n in range(500)]
    assert dropped(tmp_path, sums) == {}


def test_noise_gets_neither_into_a_split_nor_into_the_vocabulary(tmp_path, pairs):
    noise = [(en, "Вежливая овца будит мою счастливую дочь.") for en, _ in pairs[:300]]
    files = write_pairs(tmp_path, noise + pairs[300:])
    prepare(tmp_path / "data", "--train", *files, "--split-valid", 100, "--vocab-size", 600)
    for file in "valid.target.txt", "vocabulary.json":
        text = (tmp_path / "data" / file).read_text()
        assert "Katze" in text and not re.search(r"[а-я]|\\u04", text)


def test_a_corpus_that_is_mostly_noise_is_refused(tmp_path, pairs):
    copies = write_pairs(tmp_path, [(en, en if n % 4 else de) for n, (en, de) in enumerate(pairs)])
    assert "--keep-noise or --drop-noise" in refusal(tmp_path, "--train", *copies, *WORDS)
    assert prepare(tmp_path / "data", "--train", *copies, *WORDS, "--drop-noise")["pairs"] == 500
    garbled = write_pairs(tmp_path, [(en, de.encode().decode("cp1252")) for en, de in pairs])
    assert "iconv -f UTF-8 -t WINDOWS-1252" in refusal(tmp_path, "--train", *garbled, *WORDS)


def test_a_swapped_corpus_is_refused_with_the_cure(tmp_path, pairs):
    a, b, c = (write_pairs(tmp_path, pairs[n::3], name) for n, name in enumerate("abc"))
    cure = f"give --train {a[0]} {a[1]}"
    assert cure in refusal(tmp_path, "--train", *a[::-1], "--train", *b, "--train", *c, *WORDS)
    assert cure in refusal(tmp_path, "--train", *b, "--train", *a[::-1], "--tag", "<BT>", *WORDS)
    assert cure in refusal(tmp_path, "--train", *b, "--train", *a[::-1], "--keep-noise", *WORDS)
    both_ways = "--train", *b, "--tag", ">>de<<", "--train", *a[::-1], "--tag", ">>en<<"
    for n, arguments in enumerate([both_ways, ("--train", *b, "--train", *a)]):
        said = attend("prepare", *arguments, *WORDS, "--out", tmp_path / str(n)).stderr
        assert "warning" not in said
    prepare(tmp_path / "forced", "--train", *b, "--train", *a[::-1], "--force", *WORDS)


def test_overlap_and_duplicates_see_through_case_punctuation_and_tokenization(tmp_path):
    pair = 'Don\'t cross the street, "Zoë"!', "Überquere die Straße nicht, „Zoë“!"
    forms = [
        tuple(side.upper() for side in pair),
        tuple(unicodedata.normalize("NFD", side) for side in pair),
        (
            "Don &apos;t cross the street , &quot; Zoë &quot; !",
            "Über@@ quere die Straße nicht , Zoë",
        ),
        ("▁Don’t ▁cross ▁the ▁street ▁Ｚｏë", "Über\u00adquere die\u00a0Straße nicht Zoë."),
    ]
    others = [("It costs 1.5 $", "1,5 $"), ("It costs 15 $", "15 $"), ("It costs 15 €", "15 €")]
    assert dropped(tmp_path, [pair, *forms, *others], "--dedup") == {"duplicate": len(forms)}
    test = "--test", *write_pairs(tmp_path, [pair], "test")
    assert dropped(tmp_path, [*forms, *others], *test) == {"overlap": len(forms)}


def test_a_fetched_corpus_may_keep_its_noise_as_the_papers_do(tmp_path, pairs):
    files = write_pairs(tmp_path, [(SENTENCE, SENTENCE), *pairs])
    description = {"downloads": [{"url": str(file)} for file in files], "keep_noise": True}
    description["train"] = [[file.name for file in files]]
    (tmp_path / "own.yaml").write_text(json.dumps(description))
    attend("fetch", tmp_path / "own.yaml", "--out", tmp_path / "text")

    def copies_dropped(*arguments):
        manifest = prepare(tmp_path / "data", tmp_path / "text", *WORDS, "--overwrite", *arguments)
        return [corpus["dropped"]["untranslated"] for corpus in manifest["training"]]

    assert copies_dropped("--train", *files) == [0, 1]
    assert copies_dropped("--drop-noise") == [1]
    # As a release wrote it, which had no such key.
    record = json.loads((tmp_path / "text/corpus.json").read_text())
    del record["keep_noise"]
    for name, count in ("wmt14-en-de", 0), ("wmt14-en-fr", 0), ("multi30k", 1):
        assert (ROOT / f"configs/corpora/{name}.yaml").exists()
        (tmp_path / "text/corpus.json").write_text(json.dumps(record | {"name": name}))
        assert copies_dropped() == [count]


@pytest.mark.slow
@pytest.mark.parametrize(
    "stem, languages",
    [
        ("multi30k/train", ("en", "de")),
        ("sorbian/train", ("hsb", "de")),
        ("kyoto/train", ("ja", "en")),
        ("markup/dev", ("en", "fr")),
    ],
)
def test_clean_corpora_lose_next_to_nothing(tmp_path, real_data, stem, languages):
    files = [real_data / f"{stem}.{language}.gz" for language in languages]
    manifest = prepare(tmp_path / "data", "--train", *files, *WORDS)
    assert sum(manifest["dropped"][rule] for rule in RULES) < 0.005 * manifest["pairs"]


@pytest.mark.slow
def test_another_language_is_dropped_from_real_text_and_another_subject_is_not(tmp_path, real_data):
    captions = pairs_in(real_data / "multi30k/train.en.gz", real_data / "multi30k/train.de.gz")
    debates = pairs_in(real_data / "europarl/de-en.en.gz", real_data / "europarl/de-en.de.gz")
    assert dropped(tmp_path, captions + debates[:3000]).get("wrong_language", 0) < 15
    french = lines_of(real_data / "multi30k/train.fr.gz")
    spoiled, _ = plant(captions, french, ["wrong language", "copied"])
    counts = dropped(tmp_path, spoiled)
    assert 1400 < counts["wrong_language"] < 1460 and 1400 < counts["untranslated"] <= 1450

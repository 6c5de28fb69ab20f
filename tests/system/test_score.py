"""`attend score`, with sacreBLEU as the judge."""

import json
import random
import re
import unicodedata

import pytest
import sacrebleu
from conftest import attend
from sacrebleu.significance import PairedTest
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

WORDS = ["the", "The", "cat", "sat", "Straße", "é", "e\u0301", "猫", "😀", "it's", "a", "٣", "„so“"]
WORDS += ["你好", "，", "。", "ねこ", "€", "½", "…"]
NUMBERS = ["1", "42", "3.14", "1,000", "5.", ".5", "1-2", "-7", "a.,5", "1..2", "..."]
MARKUP = ["&quot;", "&amp;", "&lt;", "&gt;", "&amp;lt;", "&amp;quot;", "&apos;", "<skipped>"]
NEAR_MISSES = ["<skip<skipped>ped>", "&l<skipped>t;", "\u200b", "\u180e", "\x00", "\x1b", "\x7f"]
PUNCTUATION = [chr(code) for code in range(33, 127) if not chr(code).isalnum()] + [*".,-" * 4]
SPACES = [chr(code) for code in range(0x3100) if chr(code).isspace() and chr(code) != "\n"]
PIECES = WORDS * 3 + NUMBERS + MARKUP + NEAR_MISSES + PUNCTUATION + SPACES


def score(*arguments, stdin=None):
    return json.loads(attend("score", *arguments, "--json", stdin=stdin).stdout)


def write_lines(file, lines):
    file.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return file


def awkward_corpus(rng):
    """Hypotheses and 1 to 3 references: spoilt copies of one text, so that n-grams match."""

    def spoil(pieces):
        if rng.random() < 0.1:
            return ""
        kept = [rng.choice(PIECES) if rng.random() < 0.1 else piece for piece in pieces]
        return "".join(piece + rng.choice(["", " ", " "]) for piece in kept if rng.random() < 0.9)

    longest = rng.choice([2, 5, 30])
    text = [rng.choices(PIECES, k=rng.randint(0, longest)) for _ in range(rng.choice([1, 2, 40]))]
    return [[spoil(line) for line in text] for _ in range(rng.randint(2, 4))]


@pytest.mark.parametrize(
    ("system", "references", "bleu", "chrf"),
    [
        ("OpenNMT", "A", 35.6851, 62.1349),
        ("OpenNMT", "AB", 48.3994, 66.6827),
        ("Online-W", "A", 36.5837, 64.1300),
        ("Online-W", "AB", 48.8621, 68.6638),
        ("PROMT", "A", 36.1167, 62.8456),
        ("PROMT", "AB", 48.9722, 67.4874),
    ],
)
def test_wmt22_systems_get_their_known_scores(real_data, system, references, bleu, chrf):
    stem = real_data / "wmt22" / "generaltest2022.en-de"
    files = [f"{stem}.ref.{name}.de.gz" for name in references]
    found = score(*files, "--input", f"{stem}.hyp.{system}.de.gz")
    assert (found["bleu"], found["chrf"]) == pytest.approx((bleu, chrf), abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "tokenize", "bleu"),
    [
        ("zh", "zh", 44.7992),
        ("zh", "char", 46.4966),
        ("zh", "intl", 10.6231),
        ("ja", "zh", 25.7171),
        ("ja", "char", 40.7959),
        ("ja", "intl", 10.5668),
    ],
)
def test_wmt22_chinese_and_japanese_get_their_known_scores(real_data, language, tokenize, bleu):
    stem = real_data / "wmt22" / f"generaltest2022.en-{language}"
    files = f"{stem}.ref.A.{language}.gz", "--input", f"{stem}.hyp.Online-W.{language}.gz"
    assert score(*files, "--tokenize", tokenize)["bleu"] == pytest.approx(bleu, abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("tokenize", ["zh", "char", "intl"])
def test_every_character_is_split_as_in_sacrebleu(tmp_path, tokenize):
    codes = [*range(0x20, 0x2B00), *range(0x2E80, 0xD800), *range(0xF900, 0x10000)]
    codes += [*range(0x1F600, 0x1F650), *range(0x20000, 0x20100), *range(0x2F800, 0x2F900)]
    known = [chr(code) for code in codes if unicodedata.category(chr(code)) != "Cn"]
    lines = [f"a{each}b 1{each}2" for each in known]
    file = write_lines(tmp_path / "text", lines)
    judge = sacrebleu.BLEU(tokenize=tokenize)
    expected = sum(len(judge.tokenizer(line).split()) for line in lines)
    assert score(file, "--input", file, "--tokenize", tokenize)["hypothesis_length"] == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "tokenizer"),
    [("他用iPhone给我打电话。", "zh"), ("犬が庭を走っています。", "char"), ("สุนัขวิ่งในสวน", "char")],
)
def test_the_references_script_chooses_the_tokenizer(tmp_path, line, tokenizer):
    files = (
        write_lines(tmp_path / "ref", [line]),
        "--input",
        write_lines(tmp_path / "hyp", [line[:-2]]),
    )
    found, expected = score(*files), sacrebleu.BLEU(tokenize=tokenizer)
    assert found["bleu"] == pytest.approx(expected.corpus_score([line[:-2]], [[line]]).score)
    assert found["bleu"] > 50 and f"|tok:{tokenizer}|" in found["signature"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cure", "status"),
    [
        ("Der Hund läuft , so sagt er .", "detokenize", 0),
        ("Der Hun@@ d läuft.", "--remove-bpe", 2),
        ("▁Der ▁Hun d", "--remove-bpe", 2),
    ],
)
def test_text_that_is_still_split_needs_a_named_tokenizer(tmp_path, line, cure, status):
    file = write_lines(tmp_path / "text", [line] * 3)
    assert cure in attend("score", file, "--input", file, status=status).stderr
    assert attend("score", file, "--input", file, "--tokenize", "13a").stderr == ""


def test_texts_that_spell_accents_differently_are_compared_in_one_form(tmp_path):
    lines = ["Con mèo ngủ trên ghế này."] * 3
    decomposed = [unicodedata.normalize("NFD", line) for line in lines]
    files = (
        write_lines(tmp_path / "ref", decomposed),
        "--input",
        write_lines(tmp_path / "hyp", lines),
    )
    found = score(*files)
    assert found["chrf"] == 100 and "|norm:nfc|" in found["signature"]
    as_written = score(*files, "--no-normalize")
    assert as_written["chrf"] == pytest.approx(
        sacrebleu.CHRF().corpus_score(lines, [decomposed]).score
    )
    assert "norm" not in as_written["signature"] + score(files[0], "--input", files[0])["signature"]


def test_text_with_spaces_gets_no_warning(tmp_path):
    file = write_lines(tmp_path / "text", ["개가 달린다.", "Tokio (東京) ist eine große Stadt."])
    assert attend("score", file, "--input", file).stderr == ""


@pytest.mark.parametrize("seeds", [range(10), pytest.param(range(10, 150), marks=pytest.mark.slow)])
def test_awkward_text_scores_as_in_sacrebleu(tmp_path, seeds):
    for seed in seeds:
        texts = awkward_corpus(random.Random(seed))
        files = [write_lines(tmp_path / f"{i}.txt", lines) for i, lines in enumerate(texts)]
        tokenize = ("13a", "zh", "13a", "intl", "char")[seed % 5]
        found = score(*files[1:], "--input", files[0], "--tokenize", tokenize)
        bleu = sacrebleu.BLEU(tokenize=tokenize).corpus_score(texts[0], texts[1:])
        expected = {
            "bleu": bleu.score,
            "chrf": sacrebleu.CHRF().corpus_score(texts[0], texts[1:]).score,
            "precisions": bleu.precisions,
            "brevity_penalty": bleu.bp,
            "hypothesis_length": bleu.sys_len,
            "reference_length": bleu.ref_len,
        }
        for key, value in expected.items():
            assert found[key] == pytest.approx(value, abs=1e-9), f"{key} with seed {seed}"


def test_signature_has_sacrebleus_settings_and_our_version(tmp_path):
    reference = write_lines(tmp_path / "ref", ["a b"])
    version = attend("--version").stdout.splitlines()[0].replace(" ", "-")
    expected = []
    for metric in (sacrebleu.BLEU(), sacrebleu.CHRF()):
        name = metric.corpus_score(["a"], [["a b"], ["a b"]]).name
        expected.append(f"{name}|{metric.get_signature()}".replace(sacrebleu.__version__, version))
    assert score(reference, reference, stdin=b"a\n")["signature"].split() == expected


def test_reads_standard_input_and_prints_for_people(tmp_path):
    reference = write_lines(tmp_path / "ref", ["The cat sat down."])
    lines = attend("score", reference, stdin=b"The cat sat down.").stdout.splitlines()
    assert lines[0].startswith("BLEU 100.00 ")
    assert lines[1] == "chrF 100.00"


def test_unequal_line_counts_name_both_files_and_counts(tmp_path):
    hypotheses = write_lines(tmp_path / "hyp", ["a", "b"])
    long = write_lines(tmp_path / "long", ["a", "b", "c"])
    result = attend("score", hypotheses, long, "--input", hypotheses, status=2)
    assert f"{hypotheses} has 2 lines, but {long} has 3" in result.stderr
    assert result.stdout == ""


def test_no_lines_is_an_error(tmp_path):
    empty = write_lines(tmp_path / "empty", [])
    assert f"standard input and {empty} have no lines" in attend("score", empty, status=2).stderr


def test_a_stray_byte_costs_only_its_line(tmp_path):
    good = write_lines(tmp_path / "good", ["gut", "schön"])
    bad = tmp_path / "bad"
    bad.write_text("gut\nschön\n", encoding="latin-1")
    for reference, hypotheses in ((good, bad), (bad, good)):
        result = attend("score", reference, "--input", hypotheses, "--json")
        assert f"{bad}, line 2" in result.stderr and "1 line(s)" in result.stderr
        assert json.loads(result.stdout)["precisions"][0] == 50


def test_a_missing_file_is_named(tmp_path):
    assert str(tmp_path / "absent") in attend("score", tmp_path / "absent", status=2).stderr


def test_standard_input_is_read_only_once():
    assert "only one" in attend("score", "-", stdin=b"a\n", status=2).stderr


def split_hyphens(line):
    return re.sub(r"(\S)-(\S)", r"\1 ##AT##-##AT## \2", Tokenizer13a()(line.rstrip()))


@pytest.mark.parametrize("tokenize", ["13a", "none", "hyphen-split"])
def test_other_kinds_of_bleu(tmp_path, tokenize):
    rng = random.Random(1)
    pieces = PIECES + ["a-b-c", "A-B", "ΟΔΟΣ", "οδος", "İ", "i\u0307", "É"] * 4
    reference = [" ".join(rng.choices(pieces, k=20)) for _ in range(40)]
    hypotheses = [line.swapcase() if rng.random() < 0.5 else line[9:] for line in reference]
    files = (
        write_lines(tmp_path / "ref", reference),
        "--input",
        write_lines(tmp_path / "hyp", hypotheses),
    )
    found = score(*files, "--lowercase", "--tokenize", tokenize)
    assert f"case:lc|eff:no|tok:{tokenize}|" in found["signature"]
    if tokenize == "hyphen-split":
        hypotheses, reference = (
            [split_hyphens(line.lower()) for line in side] for side in (hypotheses, reference)
        )
    judge = sacrebleu.BLEU(lowercase=True, tokenize=tokenize.replace("hyphen-split", "none"))
    assert found["bleu"] == pytest.approx(judge.corpus_score(hypotheses, [reference]).score)


def test_the_bootstrap_agrees_with_sacrebleu(tmp_path):
    rng = random.Random(1)
    reference = [" ".join(rng.choices("abcdefgh", k=12)) for _ in range(200)]
    systems = [
        (
            name,
            [
                " ".join(w if rng.random() < kept else "x" for w in line.split())
                for line in reference
            ],
        )
        for name, kept in (("a", 0.80), ("b", 0.79))
    ]
    a, b = (write_lines(tmp_path / name, lines) for name, lines in systems)
    options = (
        write_lines(tmp_path / "ref", reference),
        "--input",
        a,
        "--interval",
        "--resamples",
        4000,
    )
    found = score(*options, "--compare", b)
    test = PairedTest(systems, {"BLEU": sacrebleu.BLEU()}, [reference], "bs", n_samples=4000)
    first, second = test()[1]["BLEU"]
    assert found["other_bleu"] == pytest.approx(second.score)
    assert found["p_value"] == pytest.approx(second.p_value, abs=0.03)
    low, high = found["bleu_interval"]
    assert (high - low) / 2 == pytest.approx(first.ci, rel=0.1) and low < found["bleu"] < high
    assert score(*options, "--compare", a)["p_value"] == 1

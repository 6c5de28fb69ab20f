"""`attend filter`, on text in which the bad pairs are known."""

import contextlib
import csv
import gzip
import json
import random
import signal
import subprocess

import numpy as np
import pytest
from conftest import attend
from planted_noise import KINDS, plant
from runs import mpirun, train, wait_until
from texts import enciphered, lines_of, pairs_in, write, write_pairs

THRESHOLD = -1
RULED_OUT = -100


@pytest.fixture(scope="module")
def clean(corpus):
    return pairs_in(corpus / "train.en", corpus / "train.de")


@pytest.fixture(scope="module")
def spoiled(clean, tmp_path_factory):
    """The files, their pairs, and the kind of each pair. They take two chunks of reading."""
    kinds = *KINDS, "half translated"
    pairs, labels = plant(clean[:6000], [enciphered(de) for _, de in clean], kinds)
    return write_pairs(tmp_path_factory.mktemp("spoiled"), pairs), pairs, np.array(labels)


def filtered(folder, *arguments, **options):
    """The pairs that are kept, the scores, and the messages."""
    kept = folder / "kept.en", folder / "kept.de"
    outputs = "--output", *kept, "--scores", folder / "scores"
    said = attend("filter", *arguments, *outputs, **options).stderr
    assert not (folder / "kept.en.partial").exists()
    return pairs_in(*kept), np.loadtxt(folder / "scores"), said


def assert_finds_the_bad_pairs(scores, labels):
    for kind in set(labels) - {"untouched"}:
        assert (scores[labels == kind] < THRESHOLD).mean() >= 0.9, kind
    assert (scores[labels == "untouched"] >= THRESHOLD).mean() >= 0.97


@pytest.fixture(scope="module")
def by_default(spoiled, tmp_path_factory):
    return filtered(tmp_path_factory.mktemp("default"), *spoiled[0])


def test_it_finds_the_bad_pairs_and_says_what_it_did(spoiled, by_default):
    _, pairs, labels = spoiled
    kept, scores, said = by_default
    assert_finds_the_bad_pairs(scores, labels)
    assert kept == [pair for pair, score in zip(pairs, scores, strict=True) if score >= THRESHOLD]
    assert f"Kept {len(kept)} of 6000 pairs" in said and "threshold -1.000" in said
    bins = [line.split() for line in said.splitlines() if line.split()[0] in ("from", "below")]
    assert sum(int(cells[2]) for cells in bins) == (scores > RULED_OUT).sum()
    best_dropped, worst_kept = scores[scores < THRESHOLD].max(), scores[scores >= THRESHOLD].min()
    for score in best_dropped, worst_kept:
        line = np.flatnonzero(scores == score)[0]
        assert f"{score:.3f}  {line + 1}: {pairs[line][0]} ||| {pairs[line][1]}" in said


def test_clean_text_loses_next_to_nothing(tmp_path, clean):
    labels = [("OK", "OK"), ("1984", "1984"), ("Angela Merkel", "Angela Merkel")]
    kept, _, _ = filtered(tmp_path, *write_pairs(tmp_path, labels + clean[:3000]))
    assert kept[:3] == labels and len(kept) > 2990


def test_clean_paragraphs_longer_than_a_sampled_sentence_are_kept(tmp_path, clean):
    starts = range(0, len(clean) - 60, 60)
    pairs = [tuple(map(" ".join, zip(*clean[n : n + 60], strict=True))) for n in starts]
    assert min(len(source) for source, _ in pairs) > 2048
    assert len(filtered(tmp_path, *write_pairs(tmp_path, pairs))[0]) > 0.97 * len(pairs)


def test_noise_that_is_kept_is_scored_but_not_learned_from(tmp_path, clean):
    pairs = [(en, en if n % 2 else de) for n, (en, de) in enumerate(clean[:1000])]
    _, scores, _ = filtered(tmp_path, *write_pairs(tmp_path, pairs), "--keep-noise")
    assert scores.min() > RULED_OUT and scores[1::2].max() < THRESHOLD < np.median(scores[::2])


def test_keep_takes_exactly_the_best_share_even_among_ties(tmp_path, spoiled):
    files = write_pairs(tmp_path, spoiled[1][:500] * 4)
    kept, scores, _ = filtered(tmp_path, *files, "--keep", 0.5005)
    best = np.sort(np.argsort(-scores, kind="stable")[:1001])
    assert kept == [spoiled[1][line % 500] for line in best]


def test_every_pair_gets_a_score_whatever_its_flaw(tmp_path, clean):
    sides = ["".join(f"{pair[side]}\n" for pair in clean[:300]).encode() for side in (0, 1)]
    files = write(
        tmp_path, b"\na \xff dog\n" + b"x" * (2 << 20) + b"\n" + sides[0], b"Hund\n" * 3 + sides[1]
    )
    kept, scores, said = filtered(tmp_path, *files)
    assert list(scores[:3]) == [RULED_OUT] * 3 and len(scores) == 303 and set(kept) <= set(clean)
    assert all(f"dropped 1 {reason}" in said for reason in ("empty", "invalid_utf8", "too_long"))


def test_it_never_writes_over_its_input(tmp_path, clean):
    source, target = write_pairs(tmp_path, clean[:300])
    (tmp_path / "link").symlink_to(target)
    (tmp_path / "hard").hardlink_to(source)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for outputs, cause in (
        (("--output", source, tmp_path / "b"), "is also the input"),
        (("--output", tmp_path / "a", tmp_path / "link"), "is also the input"),
        (("--scores", tmp_path / "hard"), "is also the input"),
        (("--output", tmp_path / "a", "--scores", f"{tmp_path}/./a"), "two outputs"),
        (("--output", tmp_path / "a.tmx"), ".tsv, .csv or .jsonl"),
        (("--output", tmp_path / "no/a"), "cannot write"),
        ((), "nothing would be written"),
    ):
        assert cause in attend("filter", source, target, *outputs, status=2).stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_text_that_it_cannot_judge_is_refused_and_leaves_older_output(tmp_path, clean):
    targets = [target for _, target in clean[:3000]]
    random.Random(1).shuffle(targets)
    shuffled = [(source, target) for (source, _), target in zip(clean, targets, strict=False)]
    (tmp_path / "old").write_text("older\n")
    for pairs, cause in (
        (shuffled, "have slipped"),
        ([(en, en if n % 10 else de) for n, (en, de) in enumerate(clean[:3000])], "would be kept"),
        (clean[:20], "too few"),
        (clean[:1] * 99, "too few"),
    ):
        command = "filter", *write_pairs(tmp_path, pairs), "--output", tmp_path / "old"
        assert cause in attend(*command, status=2).stderr
        assert (tmp_path / "old").read_text() == "older\n" and len(list(tmp_path.iterdir())) == 3


@pytest.mark.slow
def test_it_reads_and_writes_one_file_with_both_sides(tmp_path, clean):
    quoted = [(f'"{en} ""So"""', f'"{de}" \\ ä') for en, de in clean[:5]]
    pairs = [*quoted, *clean[5:200]]
    table = tmp_path / "in.csv"
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([("de", "en"), *(pair[::-1] for pair in pairs)])
    for name in "out.csv", "out.jsonl.gz", "out.tsv":
        attend("filter", table, "--columns", "en,de", "--keep", 1, "--output", tmp_path / name)
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(map(tuple, csv.reader(file))) == pairs
    records = map(
        json.loads, gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines()
    )
    assert [(record["source"], record["target"]) for record in records] == pairs
    assert filtered(tmp_path, tmp_path / "out.jsonl.gz", "--keep", 1)[0] == pairs
    printed = attend(
        "filter",
        table,
        "--columns",
        "en,de",
        "--keep",
        1,
        "--output",
        "-",
        "--scores",
        tmp_path / "new",
    ).stdout
    assert printed == (tmp_path / "out.tsv").read_text()
    piped = (tmp_path / "out.tsv").read_bytes()
    assert filtered(tmp_path, "-", "--keep", 1, stdin=piped)[0] == pairs


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments, prefix", [(("--threads", 1), ()), (("--workers", 2), ()), ((), mpirun(3))]
)
def test_any_ranks_give_the_same_scores(tmp_path, spoiled, by_default, arguments, prefix):
    kept, scores, _ = filtered(tmp_path, *spoiled[0], *arguments, prefix=prefix)
    assert kept == by_default[0] and np.array_equal(scores, by_default[1])


@pytest.mark.slow
def test_a_model_of_either_direction_judges_too(tmp_path, spoiled, demo):
    _, pairs, labels = spoiled
    model = demo[0] / "model"
    files = write_pairs(tmp_path, pairs[:300])
    alone = filtered(tmp_path, *files)[1]
    _, scores, said = filtered(tmp_path, *files, "--model", model, "--threads", 1)
    assert "from the sources to the targets" in said and not np.allclose(scores, alone, atol=0.1)
    is_good = labels[:300] == "untouched"
    assert (scores[is_good, None] > scores[~is_good]).mean() > 0.99
    on_two = filtered(tmp_path, *files, "--model", model, "--workers", 2, "--threads", 1)[1]
    assert np.array_equal(on_two, scores)
    assert (
        "from the targets to the sources" in filtered(tmp_path, *files[::-1], "--model", model)[2]
    )


@pytest.mark.slow
def test_a_multilingual_model_takes_the_tags_of_the_text_or_the_one_given(tmp_path, clean):
    tagged = [
        (f">>de<< {en}", de) if n % 2 else (f">>xx<< {en}", enciphered(de))
        for n, (en, de) in enumerate(clean[:200])
    ]
    files = write_pairs(tmp_path, tagged)
    attend("prepare", "--train", *files, "--vocab-size", 500, "--out", tmp_path / "data")
    train(tmp_path / "data", tmp_path / "run", "train.steps=2")
    model = "--model", tmp_path / "run", "--keep", 1
    assert filtered(tmp_path, *files, *model)[0] == tagged
    files = write_pairs(tmp_path, clean[:200])
    assert "--tag" in attend("filter", *files, *model, "--scores", tmp_path / "s", status=2).stderr
    assert filtered(tmp_path, *files, *model, "--tag", ">>de<<")[0] == clean[:200]


def pairs_scored(output):
    with contextlib.suppress(FileNotFoundError):
        status = output.with_name(f"{output.name}.partial") / "status.json"
        return json.loads(status.read_text())["lines"]
    return 0


@pytest.mark.slow
def test_stops_and_kills_change_nothing(tmp_path, spoiled):
    files = write_pairs(tmp_path, spoiled[1] * 300)
    command = ["filter", *files, "--output", tmp_path / "kept", "--scores", tmp_path / "scores"]
    attend("filter", *files, "--output", tmp_path / "kept0", "--scores", tmp_path / "scores0")
    for end, status, workers in (signal.SIGKILL, -signal.SIGKILL, 1), (signal.SIGTERM, 75, 2):
        before = pairs_scored(tmp_path / "kept")
        words = ["attend", *command, "--threads", 1, "--workers", workers]
        with subprocess.Popen(list(map(str, words)), stderr=subprocess.DEVNULL) as process:
            wait_until(lambda before=before: pairs_scored(tmp_path / "kept") > before)
            process.send_signal(end)
        assert process.returncode == status and not (tmp_path / "kept").exists()
    other = write_pairs(tmp_path, spoiled[1], "other")
    assert "begun with other input" in attend("filter", *other, *command[3:], status=2).stderr
    assert "Resuming after line" in attend(*command).stderr
    for name in "kept", "scores":
        assert (tmp_path / name).read_bytes() == (tmp_path / f"{name}0").read_bytes()
    assert not (tmp_path / "kept.partial").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "stem, languages, foreign",
    [
        ("multi30k/train", ("en", "de"), "multi30k/train.fr.gz"),
        ("sorbian/train", ("hsb", "de"), "europarl/de-en.en.gz"),
        ("europarl/fr-en", ("en", "fr"), "europarl/de-en.de.gz"),
    ],
)
def test_on_real_text(tmp_path, real_data, stem, languages, foreign):
    clean = pairs_in(*(real_data / f"{stem}.{language}.gz" for language in languages))
    pairs, labels = plant(clean, lines_of(real_data / foreign))
    assert_finds_the_bad_pairs(
        filtered(tmp_path, *write_pairs(tmp_path, pairs))[1], np.array(labels)
    )

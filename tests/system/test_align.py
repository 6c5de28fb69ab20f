"""attend align, and the links that prepare stores."""

import gzip
import random

import h5py
import pytest
from conftest import attend
from runs import column, train
from texts import lines_of, prepare, refusal, write_pairs
from word_alignment import error_rate

WORDS = ["apple", "bread", "chair", "dream", "eagle", "field", "garden", "horse", "index", "juice"]
CHARACTERS = dict(zip(WORDS, "果餅椅夢鷲畑庭馬索汁", strict=True))


def reordered(count=300):
    """Sources, and the source place of each target word. Two neighbours are swapped."""
    draw = random.Random(1)
    for _ in range(count):
        source = draw.sample(WORDS, draw.randint(4, 8))
        places = list(range(len(source)))
        at = draw.randrange(len(source) - 1)
        places[at : at + 2] = at + 1, at
        yield source, places


def true_links(count=300):
    return [
        " ".join(f"{i}-{places.index(i)}" for i in sorted(places)) for _, places in reordered(count)
    ]


@pytest.fixture
def text(tmp_path):
    pairs = [(" ".join(s), " ".join(s[i][::-1] for i in places)) for s, places in reordered()]
    return write_pairs(tmp_path, pairs)


def test_it_finds_a_known_order_on_any_threads_and_from_a_pipe(text, tmp_path):
    assert attend("align", *text, "--threads", 1).stdout.splitlines() == true_links()
    rows = "".join(f"{s}\t{t}\n" for s, t in zip(*map(lines_of, text), strict=True))
    attend("align", "-", "--threads", 3, "--output", tmp_path / "links.gz", stdin=rows.encode())
    assert lines_of(tmp_path / "links.gz") == true_links()


def test_further_text_teaches_it_and_a_bad_pair_keeps_its_line(text, tmp_path):
    pairs = [
        ("Apple bread chair dream.", "Daerb elppa riahc maerd."),
        ("", "x"),
        ("a " * 1001, "b"),
    ]
    small = write_pairs(tmp_path, pairs, "small")
    done = attend("align", *small, "--train", *text, "--train", *text)
    assert done.stdout == "0-1 1-0 2-2 3-3\n\n\n"
    assert "line 3: 1 pair(s) have over 1000 words" in done.stderr
    assert "also the input" in attend("align", *small, "--output", small[0], status=2).stderr


def test_each_character_of_a_script_without_spaces_is_a_word(tmp_path):
    def aligned(joint, *options):
        pairs = [
            (" ".join(s), joint.join(CHARACTERS[s[i]] for i in places)) for s, places in reordered()
        ]
        return attend("align", *write_pairs(tmp_path, pairs), *options).stdout.splitlines()

    assert aligned("") == true_links()
    assert aligned(" ", "--pre-split") == true_links()
    assert {link[-2:] for row in aligned("", "--pre-split") for link in row.split()} <= {"-0"}


def stored_links(data):
    with h5py.File(next(data.glob("train*.h5"))) as shard:
        return list(shard["target_links"][:])


def test_prepare_stores_its_own_links_or_a_files_and_training_follows_them(text, tmp_path):
    file = tmp_path / "links"
    file.write_text("".join(f"{row}\n" for row in true_links()))
    corpus = "--keep-noise", "--train", *text, "--tag", ">>xx<<"
    prepare(tmp_path / "own", *corpus, "--align")
    prepare(tmp_path / "given", *corpus, "--alignments", file, "--pre-split")
    prepare(tmp_path / "split", *corpus, "--alignments", file)
    after_tag = [1 + i for _, places in reordered() for i in places]
    assert stored_links(tmp_path / "given") == after_tag
    assert stored_links(tmp_path / "own") == stored_links(tmp_path / "split")

    # A head learns links that the text alone would never teach: all lead to the second word.
    file.write_text("".join(" ".join(f"1-{j}" for j in p) + "\n" for _, p in reordered()))
    prepare(tmp_path / "odd", "--keep-noise", "--train", *text, "--alignments", file, "--pre-split")
    settings = "train.steps=120", "train.warmup_steps=10", "train.peak_lr=0.01", "model.dropout=0"
    train(tmp_path / "odd", tmp_path / "run", *settings, "train.guided_alignment=1")
    assert (
        column(tmp_path / "run", "alignment")[-1] < 0.3 < column(tmp_path / "run", "alignment")[0]
    )
    rows = attend("translate", tmp_path / "run", "--input", text[0], "--alignments").stdout
    links = [link for row in rows.splitlines() for link in row.split("\t")[1].split()]
    assert sum(link.startswith("1-") for link in links) > 0.95 * len(links) > 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (true_links(299), "has 299 lines, but its corpus has more pairs"),
        (true_links(301), "has more lines than"),
        (["0-0", "1p2", *true_links(298)], "line 2: expected links such as"),
        (["0-0", "0-40", *true_links(298)], "line 2: the link 0-40 is outside its pair"),
    ],
)
def test_links_that_do_not_fit_are_refused(text, tmp_path, rows, message):
    (tmp_path / "links").write_text("".join(f"{row}\n" for row in rows))
    assert message in refusal(tmp_path, "--train", *text, "--alignments", tmp_path / "links")


def test_peoples_links_are_found_from_little_text(real_data):
    """20,000 pairs suffice for fast_align's published error rate."""
    *hansards, gold = (real_data / "alignments" / f"hansards.{n}.gz" for n in ("en", "fr", "gold"))
    europarl = [real_data / "europarl" / f"fr-en.{side}.gz" for side in ("en", "fr")]
    rows = attend("align", *hansards, "--train", *europarl).stdout.splitlines()
    assert error_rate(rows, gzip.decompress(gold.read_bytes()).decode().splitlines()) < 10.5

"""Tags, format strings, addresses and emoji come through translate, whatever the model writes."""

import random
import re

import pytest
from conftest import ROOT, attend
from robust.verbatim import keeps_tags, without_tags
from runs import train
from texts import lines_of

THINGS = ["%s", "%2$d", "{name}", "{{count}}", "${x}", "👩🏽‍🚀", "🇫🇷", "jo+1@example.org"]
THINGS += ["https://example.org/a_b?id=4397", "<img src='a>b'/>", "<br/>", "<x id='1'/>"]


def marked_up(words, draw, depth=0):
    parts = []
    while words:
        count = draw.randint(1, 4)
        some, words = words[:count], words[count:]
        if depth < 3 and draw.random() < 0.3:
            name = draw.choice(["b", "i", "li", "uicontrol"])
            parts.append(f"<{name}>{marked_up(some, draw, depth + 1)}</{name}>")
        else:
            parts += some + [draw.choice([*THINGS, "&amp;", "&lt;"])] * (draw.random() < 0.4)
    return " ".join(parts)


@pytest.fixture(scope="module")
def lines(corpus):
    draw = random.Random(1)
    plain = lines_of(corpus / "test.en")
    return [marked_up(" ".join(draw.sample(plain, 1 + n % 3)).split(), draw) for n in range(60)]


def translate(model, lines, *options):
    text = "".join(f"{line}\n" for line in lines).encode()
    return attend("translate", model, "--plain-text", *options, stdin=text).stdout.split("\n")[:-1]


def assert_all_comes_through(source, output):
    assert keeps_tags(source, output), (source, output)
    assert [output.count(one) for one in THINGS] == [source.count(one) for one in THINGS], output


@pytest.fixture(scope="module")
def babbler(data, tmp_path_factory):
    """Its samples are random pieces, with the bytes of < & % { among them."""
    run = tmp_path_factory.mktemp("babbler") / "run"
    train(data, run, "train.steps=1", "train.noise=1")
    return run


def test_everything_comes_through_random_samples_on_any_ranks(babbler, lines):
    options = "--sample", "--n-best", 3, "--alignments", "--max-length-extra", 5
    rows = translate(babbler, lines, *options, "--batch-tokens", 300, "--threads", 1)
    assert len(rows) == 3 * len(lines)
    for number, _, _, output, links in (row.split("\t") for row in rows):
        source = lines[int(number) - 1]
        assert_all_comes_through(source, output)
        assert re.fullmatch(r"(\d+-\d+ ?)*", links)
    shared = "--batch-tokens", 300, "--threads", 1, "--workers", 2
    assert translate(babbler, lines, *options, *shared) == rows


def test_a_released_model_keeps_everything_too(lines):
    model = ROOT / "tests/fixtures/v1/model"
    for source, output in zip(lines, translate(model, lines, "--max-length-extra", 5), strict=True):
        assert_all_comes_through(source, output)


def test_tags_change_no_word_and_stand_around_their_translation(demo, corpus):
    """The demo's model has no guided head. attend align says which word is the right one."""
    model = demo[0] / "model"
    sources = lines_of(corpus / "test.en")[:100]
    outputs = translate(model, sources)
    longest = [max(re.findall(r"\b[a-z]+\b", line), key=len) for line in sources]
    marked = [
        re.sub(rf"\b{w}\b", f"<b>{w}</b>", s, count=1)
        for s, w in zip(sources, longest, strict=True)
    ]
    with_tags = translate(model, marked)
    assert list(map(without_tags, with_tags)) == outputs

    rows = "".join(f"{s}\t{o}\n" for s, o in zip(sources, outputs, strict=True)).encode()
    further = "--train", corpus / "train.en", corpus / "train.de"
    right = 0
    for source, output, links in zip(
        marked,
        with_tags,
        attend("align", "-", *further, stdin=rows).stdout.splitlines(),
        strict=True,
    ):
        i, j = (len(text[: text.index("<b>") + 1].split()) - 1 for text in (source, output))
        last = len(output[: output.index("</b>") + 1].split()) - 1
        right += any(f"{i}-{place}" in links.split() for place in range(j, last + 1))
    assert right >= 70  # chance gives about 12


def test_a_model_without_noise_answers_capitals_and_title_case(demo, corpus):
    model, sources = demo[0] / "model", lines_of(corpus / "test.en")[:50]
    plain = translate(model, sources)
    upper = translate(model, map(str.upper, sources))
    assert sum(one.upper() == another for one, another in zip(plain, upper, strict=True)) >= 35
    for options, least, most in ((), 35, 50), (["--no-protect"], 0, 10):
        title = translate(model, map(str.title, sources), *options)
        assert least <= sum(map(str.__eq__, plain, title)) <= most


def test_what_needs_no_translation_is_copied_and_protection_can_be_lifted(babbler):
    lines = ["<br/>", " <p> 😊 </p>", "https://example.org/a", "%s: %d", "<code>make all</code>"]
    assert translate(babbler, lines) == lines
    assert "<b>" not in translate(babbler, ["a <b>dog</b>"], "--no-protect")[0]


def test_tags_may_be_nested_to_any_depth(babbler):
    output = translate(babbler, ["<i>" * 50000 + "a" + "</i>" * 50000], "--beam", 1)[0]
    assert output.startswith("<i>" * 50000) and output.endswith("</i>" * 50000)

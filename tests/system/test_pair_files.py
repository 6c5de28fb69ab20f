"""TMX, XLIFF, CSV and JSON Lines, written by Python's own libraries and as people save them."""

import csv
import gzip
import io
import json
import lzma
import os
import re
import subprocess
import zipfile
from xml.sax.saxutils import escape

import pytest
from conftest import attend
from texts import prepare, refusal, stored_text, write

pytestmark = pytest.mark.slow

PAIRS = [
    ("the dog runs, fast", "der Hund läuft; schnell"),
    ('"no" he said', "„nein“ sagte er"),
    ("a < b & c", "a \\ b 😀"),
    ("1984", "1984"),
]
NAMES = "--columns", "en,de"


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_json_lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


def as_tmx(units, prolog='<?xml version="1.0" encoding="UTF-8"?>'):
    """Each unit maps languages to the XML of their segments."""
    body = "\n".join(
        "<tu><note>no text</note>"
        + "".join(f'<tuv xml:lang="{name}"><seg>{xml}</seg></tuv>' for name, xml in unit.items())
        + "</tu>"
        for unit in units
    )
    return f'{prolog}\n<tmx version="1.4"><header srclang="en"/><body>\n{body}\n</body></tmx>\n'


def as_xliff_1(units, languages='source-language="en" target-language="de-DE"'):
    """Each unit is the XML within a <trans-unit>."""
    body = "\n".join(f'<trans-unit id="{n}">{unit}</trans-unit>' for n, unit in enumerate(units))
    root = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    return f"{root}<file {languages}><body><group>\n{body}\n</group></body></file></xliff>\n"


def as_xliff_2(units):
    body = "\n".join(f'<unit id="{n}">{unit}</unit>' for n, unit in enumerate(units))
    root = '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">'
    return f'<?xml version="1.0"?>\n{root}<file id="f">\n{body}\n</file></xliff>\n'


def both(source, target):
    return f"<source>{source}</source>\n  <target>{target}</target>"


SEGMENTS = [both(escape(source), escape(target)) for source, target in PAIRS]
RECORDS = [{"de": target, "en": source} for source, target in PAIRS]
UNITS = [{"de-DE": escape(target), "EN-US": escape(source)} for source, target in PAIRS]
TABLE = [("en", "de"), *PAIRS]
SPREADSHEET = [("Our corpus", "", ""), ("", "", ""), ("id", "DE", "en_GB")]
SPREADSHEET += [row for en, de in PAIRS for row in ((7, de, en.replace(" ", "\n")), ("", "", ""))]
FILES = {
    "a.csv": (as_csv(TABLE).encode(), *NAMES),
    "bare.csv": (as_csv(PAIRS, delimiter=";", quoting=csv.QUOTE_ALL).encode(),),
    "excel.CSV": (as_csv(SPREADSHEET, delimiter=";").encode("utf-8-sig"), *NAMES),
    "a.csv.gz": (gzip.compress(as_csv(TABLE).encode("utf-16")), *NAMES),
    "tabs.csv": (as_csv(SPREADSHEET, delimiter="\t", quoting=csv.QUOTE_ALL).encode(), *NAMES),
    "titled.csv": (f'"Best" words\n{as_csv([("en", "de", "A\nnote"), *PAIRS])}'.encode(), *NAMES),
    "plain.csv": ("".join(f"{en}\t{de}\n" for en, de in PAIRS).encode(),),
    "plain.xls": ("".join(f"{en}\t{de}\n" for en, de in PAIRS).encode(),),
    "named.tsv": (as_csv(TABLE, delimiter="\t").encode(), *NAMES),
    "a.jsonl": (as_json_lines(RECORDS).encode(), *NAMES),
    "hub.json.xz": (
        lzma.compress(as_json_lines({"id": 1, "translation": each} for each in RECORDS).encode()),
        *NAMES,
    ),
    "unnamed": (as_json_lines(RECORDS, ensure_ascii=False).encode(), *NAMES, "--format", "jsonl"),
    "a.tmx.gz": (gzip.compress(as_tmx(UNITS).encode()),),
    "three.tmx": (as_tmx({"fr": "non"} | unit for unit in UNITS).encode(), *NAMES),
    "a.xlf": (as_xliff_1(SEGMENTS).replace("\n", "\r\n").encode("utf-8-sig"),),
    "memoq.mqxliff": (as_xliff_1(SEGMENTS).encode("utf-16"), *NAMES),
    "nameless.xliff": (as_xliff_1(SEGMENTS, 'source-language="en"').encode(),),
    "two.xliff.gz": (
        gzip.compress(as_xliff_2(f"<segment>{one}</segment>" for one in SEGMENTS).encode()),
    ),
    "one-unit.xml": (
        as_xliff_2(["".join(f"<segment>{one}</segment>" for one in SEGMENTS)]).encode(),
        "--format",
        "xliff",
    ),
    "trados.tmx": (as_tmx(UNITS, '<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),),
}


def saved(file, content):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def read(file, *options):
    """The pairs that prepare keeps, and the counts of those that it drops."""
    data = file.with_name("data")
    (corpus,) = prepare(data, "--train", file, "--pre-split", *options)["training"]
    sides = (stored_text(data, corpus, side, " ") for side in ("source", "target"))
    dropped = {reason: count for reason, count in corpus["dropped"].items() if count}
    return list(zip(*sides, strict=True)), dropped


@pytest.fixture(scope="module")
def hash_of_two_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    files = write(folder, *("\n".join(side).encode() for side in zip(*PAIRS, strict=True)))
    manifest = prepare(folder / "data", "--train", *files, "--pre-split")
    assert manifest["pairs"] == len(PAIRS)
    return manifest["content_hash"]


@pytest.mark.parametrize("name", FILES)
def test_the_same_pairs_give_the_same_data(tmp_path, hash_of_two_files, name):
    content, *options = FILES[name]
    file = saved(tmp_path / name, content)
    manifest = prepare(tmp_path / "data", "--train", file, "--pre-split", *options)
    assert manifest["content_hash"] == hash_of_two_files


def test_tmx_keeps_its_inline_codes_and_counts_units_without_both_languages(tmp_path):
    coded = '<bpt i="1">&lt;b&gt;</bpt>a<ept i="1">&lt;/b&gt;</ept> <hi>d</hi>og<ph>{\\i}</ph>'
    units = [{"en": coded, "de": "<![CDATA[<ein>]]> H&#252;ndchen"}, {"en": "alone"}]
    found = read(saved(tmp_path / "a.tmx", as_tmx(units)), *NAMES)
    assert found == ([("<b>a</b> dog{\\i}", "<ein> Hündchen")], {"columns": 1})


def test_an_empty_code_in_tmx_parts_words(tmp_path):
    units = [{"en": "Send<ph/>now<ph/>. <ph>%s</ph>", "de": 'eins,<ph type="lb"/>zwei 犬<ph/>猫'}]
    expected = [("Send now. %s", "eins, zwei 犬猫")]
    assert read(saved(tmp_path / "a.tmx", as_tmx(units))) == (expected, {})


def test_memories_of_opposite_directions_are_read_in_one_unless_their_tags_differ(tmp_path):
    forth = saved(tmp_path / "a.tmx", as_tmx([{"en-US": "dog", "de": "Hund"}]))
    back = as_tmx([{"deu-AT": "Katze", "EN": "cat"}]).replace('srclang="en"', 'srclang="deu"')
    back = saved(tmp_path / "b.tmx", back)

    def second_source(name, *arguments):
        manifest = prepare(tmp_path / name, *arguments, "--pre-split")
        return stored_text(tmp_path / name, manifest["training"][1], "source", " ")

    assert second_source("one", "--train", forth, "--train", back) == ["cat"]
    tagged = "--train", forth, "--tag", ">>de<<", "--train", back, "--tag", ">>en<<"
    assert second_source("both", *tagged) == [">>en<< Katze"]


def test_xliff_1_keeps_its_inline_codes_and_reads_no_suggestion(tmp_path):
    coded = '<bpt id="1">&lt;b></bpt>a<ept id="1">&lt;/b></ept> <g id="2">d</g>og<x id="3"/>runs'
    units = [
        both(coded, 'ein <x id="3" equiv-text="{{ a &amp;&amp; b }}"/><x ctype="lb"/>.'),
        both("cat", "Katze") + f"<note>no text</note><alt-trans>{both('hat', 'Hut')}</alt-trans>",
        "<source>alone</source>",
        '<source>new</source><target state="needs-translation">new</target>',
    ]
    locked = f'<group translate="no"><trans-unit>{both("id", "ID")}</trans-unit></group></body>'
    found = read(saved(tmp_path / "a.xlf", as_xliff_1(units).replace("</body>", locked)))
    assert found == ([("<b>a</b> dog runs", "ein {{ a && b }} ."), ("cat", "Katze")], {"empty": 2})


def test_xliff_1_gives_the_sentences_that_a_tool_has_marked(tmp_path):
    def marked(*sentences):
        return " ".join(f'<mrk mtype="seg" mid="{n}">{text}</mrk>' for n, text in sentences)

    changed = 'Zwei<mrk mtype="x-sdl-deleted">te</mrk>.'
    source = (
        f"<source>One. Two.</source><seg-source>{marked((1, 'One.'), (2, 'Two.'))}</seg-source>"
    )
    units = [
        f'{source}<target><g id="1">{marked((2, changed), (1, "Eins."))}</g></target>',
        f"{source}<target>Eins und zwei.</target>",
        both("Three.", marked((1, "Drei."))),
    ]
    units.append(
        re.sub(' mid="."', "", f"{source}<target>{marked((1, 'Eins.'), (2, 'Zwei.'))}</target>")
    )
    expected = [
        ("One.", "Eins."),
        ("Two.", "Zwei."),
        ("One. Two.", "Eins und zwei."),
        ("Three.", "Drei."),
    ]
    assert read(saved(tmp_path / "a.sdlxliff", as_xliff_1(units))) == (expected + expected[:2], {})


def test_what_memoq_keeps_beside_a_pair_is_left_out(tmp_path):
    changed = '<mrk mtype="x-mq-tc" mq:tctype="del">blaues</mrk><mrk mq:tctype="ins">rotes</mrk>'
    unit = both(
        'a <bpt>{}</bpt>red<ept>{}</ept><ph>&lt;mq:ch val="x"/></ph>car', f"ein {changed} Auto"
    )
    unit += f"<mq:insertedmatch>{both('a hat', 'ein Hut')}</mq:insertedmatch>"
    unit += f"<mq:minorversions><mq:historical-unit>{both('a', 'b')}</mq:historical-unit>"
    unit += "</mq:minorversions>"
    text = as_xliff_1([unit]).replace("<file", '<file xmlns:mq="MQXliff"')
    assert read(saved(tmp_path / "a.mqxliff", text)) == ([("a red car", "ein rotes Auto")], {})


def test_xliff_2_takes_its_codes_from_the_original_data(tmp_path):
    data = '<data id="o">&lt;b></data><data id="c">&lt;/b></data><data id="n">%s</data>'
    source = '<pc id="1" dataRefStart="o" dataRefEnd="c">Send</pc> <ph id="2" dataRef="n"/>'
    target = '<ph id="2" equiv="INTERPOLATION" disp="{0}"/> <mrk id="3">senden</mrk>'
    unit = (
        f'<m:matches xmlns:m="urn:m"><m:match>{both("hat", "Hut")}</m:match></m:matches>'
        f"<originalData>{data}</originalData>"
        f"<segment>{both(source, target)}</segment>"
        f"<ignorable>{both('-', '-')}</ignorable>"
    )
    assert read(saved(tmp_path / "a.xlf", as_xliff_2([unit]))) == (
        [("<b>Send</b> %s", "{0} senden")],
        {},
    )


def test_xliff_is_turned_round_by_columns_or_by_an_earlier_memory(tmp_path):
    back = as_xliff_1([both("Katze", "cat")], 'source-language="de" target-language="en"')
    back = saved(tmp_path / "b.xlf", back)
    assert read(back, *NAMES) == ([("cat", "Katze")], {})
    forth = saved(tmp_path / "a.tmx", as_tmx([{"en": "dog", "de": "Hund"}]))
    manifest = prepare(tmp_path / "both", "--train", forth, "--train", back, "--pre-split")
    assert stored_text(tmp_path / "both", manifest["training"][1], "source", " ") == ["cat"]


SUBTITLES = "\ufeff1\r\n00:00:01,000 --> 00:00:02,500\r\nthe dog\r\nruns\r\n\r\n"
SUBTITLES += "2\r\n00:00:03,000 --> 00:00:04,000\r\n1984\r\n"


def test_the_command_that_converts_subtitles_works(tmp_path):
    file = saved(tmp_path / "in.srt", SUBTITLES)
    message = refusal(tmp_path, "--train", file, file)
    subprocess.run(re.search("tr -d .* >out.txt", message)[0], shell=True, cwd=tmp_path, check=True)
    assert (tmp_path / "out.txt").read_text() == "the dog runs\n1984\n"


def test_text_that_is_only_named_or_begins_like_another_format_is_text(tmp_path):
    files = (
        saved(tmp_path / "text.po", "# msgid\nmsgstr\n"),
        saved(tmp_path / "text.srt", "1\na --> b\n"),
    )
    assert prepare(tmp_path / "data", "--train", *files, "--pre-split")["pairs"] == 2


def tmx_around(bad):
    text = as_tmx([{"en": "a", "de": "b"}, {"en": "BAD", "de": "x"}, {"en": "c", "de": "dé"}] * 2)
    return text.encode().replace(b"BAD", bad)


def lines_around(first, bad, last):
    return b"\n".join([first, bad, last] * 2)


def json_around(bad):
    return lines_around(b'{"en":"a","de":"b","p":NaN}', bad, '{"en":"c","de":"dé"}'.encode())


ONE_BAD_ROW = {
    "ampersand.xlf": (
        as_xliff_1([both("a", "b"), both("x & y", "x"), both("c", "dé")] * 2).encode(),
        "malformed",
    ),
    "reference.tmx": (tmx_around(b"x&#xB;y"), "malformed"),
    "control.tmx": (tmx_around(b"x\x0by"), "malformed"),
    "ampersand.tmx": (tmx_around(b"R & D, R&D"), "malformed"),
    "byte.tmx": (tmx_around(b"x\xe4y"), "invalid_utf8"),
    "nan.jsonl": (json_around(b'{"en":"NaN \\"","de":NaN}'), "empty"),
    "surrogate.jsonl": (json_around(b'{"en":"x","de":"\\ud83d"}'), "malformed"),
    "control.jsonl": (json_around(b'{"en":"x","de":"\x0b"}'), "malformed"),
    "cut.jsonl": (json_around(b'{"en":"x","d'), "malformed"),
    "byte.jsonl": (json_around(b'{"en":"x","de":"\xe4"}'), "invalid_utf8"),
    "quote.csv": (
        b"en,de\n" + lines_around(b"a,b", b'"No" he said,x', "c,dé".encode()),
        "malformed",
    ),
    "open.csv": (b"en,de\n" + lines_around(b"a,b", b'"No,x', '"c",dé'.encode()), "malformed"),
}


@pytest.mark.parametrize("name", ONE_BAD_ROW)
def test_a_bad_row_costs_only_itself_and_is_counted(tmp_path, name):
    content, reason = ONE_BAD_ROW[name]
    found = read(saved(tmp_path / name, content), *NAMES)
    assert found == ([("a", "b"), ("c", "dé")] * 2, {reason: 2})


@pytest.mark.parametrize("later", ["c,d", 'c 5",d'])
def test_a_stray_quote_swallows_no_rows(tmp_path, later):
    text = 'en,de\n"a,b\n' + "c,d\n" * 20 + later + "\nc,d" * 200
    pairs, dropped = read(saved(tmp_path / "a.csv", text), *NAMES)
    assert (len(pairs), dropped) == (221, {"malformed": 1})


def test_a_quote_in_a_first_row_of_plain_text_is_text(tmp_path):
    text = '"a\tb\n' + "c\td\n" * 3 + 'e"\tf\n'
    assert len(read(saved(tmp_path / "a.tsv", text), "--columns", "1,2")[0]) == 5


def test_a_validation_set_counts_its_bad_rows_too(tmp_path):
    file = saved(tmp_path / "a.jsonl", ONE_BAD_ROW["cut.jsonl"][0])
    manifest = prepare(tmp_path / "data", "--train", *write(tmp_path), "--valid", file, *NAMES)
    assert [(one["pairs"], one["dropped"]) for one in manifest["validation"]] == [
        (4, {"malformed": 2})
    ]


def test_a_line_break_in_a_tab_separated_cell_is_told_from_quotes_in_plain_text(tmp_path):
    broken = [("a\nb", "c"), ("d", "e\n\nf"), ('g\n"h"', "i\nj")]
    plain = [('"k', '"l'), ('m"', 'n"'), ("o", '"p'), ('q"', "r")]
    text = as_csv(broken, delimiter="\t") + "".join(f"{en}\t{de}\n" for en, de in plain)
    whole = [("a b", "c"), ("d", "e f"), ('g "h"', "i j")]
    assert read(saved(tmp_path / "a.tsv", text)) == (whole + plain, {})


@pytest.mark.parametrize(("name", "delimiter"), [("tsv", "\t"), ("txt", "\t"), ("csv", ",")])
def test_two_tables_are_no_two_sides(tmp_path, name, delimiter):
    halves = PAIRS[:2], PAIRS[2:]
    files = [
        saved(tmp_path / f"{n}.{name}", as_csv(half, delimiter=delimiter))
        for n, half in enumerate(halves)
    ]
    assert "both tables" in refusal(tmp_path, "--train", *files)
    assert (
        prepare(tmp_path / "data", "--train", *files, "--plain-text", "--pre-split")["pairs"] == 2
    )


def test_tmx_loads_no_dtd_and_no_entity(tmp_path):
    os.mkfifo(outside := tmp_path / "outside")  # whoever opens it waits for ever
    plain = as_tmx([{"en": "a", "de": "b"}], f'<!DOCTYPE tmx SYSTEM "{outside}">')
    assert read(saved(tmp_path / "a.tmx", plain)) == ([("a", "b")], {})
    for declaration in f'SYSTEM "{outside}"', '"laughs"':
        text = as_tmx([{"en": "&e;", "de": "b"}], f"<!DOCTYPE tmx [<!ENTITY e {declaration}>]>")
        assert "ever loaded" in refusal(tmp_path, "--train", saved(tmp_path / "a.tmx", text))


def office_file():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    return content.getvalue()


REFUSED = {
    "cut.xlf": (as_xliff_1(SEGMENTS)[:-30], (), "truncated"),
    "french.xlf": (as_xliff_1(SEGMENTS), ("--columns", "en,fr"), '"en", "de-DE"'),
    "xliff.xml": (as_xliff_2([]), (), "--format xliff"),
    "de.po": (
        '# Title\n#, fuzzy\nmsgid ""\nmsgstr ""\n',
        (),
        "PO file, which attend does not read. Convert it with the Translate Toolkit's po2tmx",
    ),
    "film.txt": (SUBTITLES.encode("utf-16-le"), (), "is an SRT file"),
    "cut.tmx": (as_tmx(UNITS)[:-30], NAMES, "truncated"),
    "deep.tmx": ("<tmx>" + "<a>" * 200, NAMES, "over 100 levels"),
    "french.tmx": (as_tmx(UNITS), ("--columns", "en,fr"), '"de-DE", "EN-US"'),
    "regions.tmx": (as_tmx([{"en-US": "a", "en-GB": "b", "de": "c"}]), NAMES, "say which"),
    "tmx.txt": (as_tmx(UNITS), (), "--format tmx"),
    "open.csv": ('en,de\n"a,b\n' + "c\n" * 200, NAMES, "line 2: a cell begins with a quote"),
    "ids.csv": ("en_id,en_text,de_id,de_text\n1,a,2,b\n", NAMES, '"en_text"'),
    "scores.csv": ("dog;Hund;0,95\ncat;Katze;0,80\n", (), "parts its lines as well as ';'"),
    "other.csv": (as_csv(TABLE), ("--columns", "en,fr"), '"en", "de"'),
    "latin.tmx": (as_tmx([{"en": "a", "de": "ä"}] * 9).encode("latin-1"), NAMES, "iconv"),
    "array.json": (json.dumps(RECORDS, indent=1), NAMES, "jq -c"),
    "cut.jsonl": (as_json_lines(RECORDS)[:-5], NAMES, "line 4"),
    "keys.jsonl": (as_json_lines(RECORDS), (), "--columns en,de"),
    "table.bin": (b"PAR1\x15\x04\x15", (), "Parquet, which attend does not read. Convert it"),
    "book.zip": (office_file(), (), "xlsx2csv"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, name):
    content, options, cause = REFUSED[name]
    message = refusal(tmp_path, "--train", saved(tmp_path / name, content), *options)
    assert name in message and cause in message


def test_json_is_no_text_and_marians_vocabulary_no_dictionary(tmp_path):
    for text in json.dumps(RECORDS, indent=1), as_json_lines(RECORDS):
        files = write(tmp_path, text.encode(), text.encode())
        assert "is JSON, where plain text" in refusal(tmp_path, "--train", *files)
    assert prepare(tmp_path / "data", "--train", *files, "--plain-text")["pairs"] == len(RECORDS)
    assert "BLEU 100" in attend("score", files[0], "--input", files[1], "--plain-text").stdout
    vocabulary = saved(tmp_path / "vocab.yml", '</s>: 0\n<unk>: 1\n",": 2\nthe: 3\n')
    message = refusal(tmp_path, "--train", *write(tmp_path), "--pre-split", "--vocab", vocabulary)
    assert "is a Marian vocab.yml" in message


def test_a_dictionary_may_have_negative_counts(tmp_path):
    dictionary = saved(tmp_path / "dict.txt", "a -0\nb -1\n")
    assert read(saved(tmp_path / "a.tsv", "a\tb\n"), "--vocab", dictionary) == ([("a", "b")], {})

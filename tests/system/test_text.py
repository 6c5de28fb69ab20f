"""Encodings, compression and layouts of input text, written with Python's own libraries."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import subprocess
import tarfile
import zipfile

import pytest
from conftest import attend
from texts import SOURCE, TARGET, prepare, refusal, stored_text, write


def zstd(text):
    return subprocess.run(["zstd", "-c"], input=text, capture_output=True, check=True).stdout


def as_sgml(text):
    segments = [b'<seg id="1">%s</seg>\n' % line for line in text.splitlines()]
    return b'<srcset>\n<doc docid="a">\n%s</doc>\n</srcset>\n' % b"".join(segments)


FORMS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstd,
    "gzip in xz": lambda text: lzma.compress(gzip.compress(text)),
    "bzip2 in gzip": lambda text: gzip.compress(bz2.compress(text)),
    "joined gzip": lambda text: gzip.compress(text[:9]) + gzip.compress(text[9:]) + bytes(9),
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "utf-16": lambda text: text.decode().replace("\n", "\r\n").encode("utf-16"),
    "gzipped utf-16-be": lambda text: gzip.compress(("\ufeff" + text.decode()).encode("utf-16-be")),
    "no final newline": lambda text: text.rstrip(),
    "blank lines at the end": lambda text: text + b"\n \r\n\n",
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "decomposed": lambda text: text.replace("ä".encode(), "a\u0308".encode()),
    "sgml": as_sgml,
    "sgml after a comment": lambda text: b"<!-- terms -->\n" + as_sgml(text),
}


@pytest.fixture(scope="module")
def clean_hash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    return prepare(folder / "data", "--train", *write(folder))["content_hash"]


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_file_does_not_matter(tmp_path, clean_hash, form):
    files = write(tmp_path, target=FORMS[form](TARGET))
    manifest = prepare(tmp_path / "data", "--train", *files, "--valid", *files, "--keep-overlap")
    assert (manifest["content_hash"], manifest["validation"][0]["pairs"]) == (clean_hash, 3)
    score = attend("score", files[1], "--json", stdin=TARGET)
    assert json.loads(score.stdout)["chrf"] == 100 and "warning" not in score.stderr


def test_pipes_equal_files(tmp_path, clean_hash):
    _, target = write(tmp_path)
    piped = prepare(tmp_path / "piped", "--train", "-", target, stdin=gzip.compress(SOURCE))
    assert piped["content_hash"] == clean_hash
    assert not list((tmp_path / "piped").glob("piped*"))

    # One writer, which opens the pipes in the other order.
    pipes = tmp_path / "source", tmp_path / "target"
    for pipe in pipes:
        os.mkfifo(pipe)
    script = "exec 4>target 3>source; cat text.en >&3; cat text.de >&4"
    with subprocess.Popen(["bash", "-c", script], cwd=tmp_path):
        assert prepare(tmp_path / "named", "--train", *pipes)["content_hash"] == clean_hash


def test_odd_characters_never_shift_the_alignment(tmp_path):
    odd = "".join(f"a{character}b\n" for character in "\r\x85\u2028\x0c\x00\x0b\x1e")
    files = write(tmp_path, odd.encode() + SOURCE, b"x\n" * 7 + TARGET)
    manifest = prepare(tmp_path / "data", "--train", *files)
    assert manifest["pairs"] == 10
    stored = stored_text(tmp_path / "data", manifest["training"][0], "source")
    assert stored[7:] == SOURCE.decode().splitlines()


@pytest.mark.slow
def test_what_is_refused_has_its_cause_named(tmp_path):
    def cause(target):
        return refusal(tmp_path, "--train", *write(tmp_path, target=target))

    assert "Latin-1" in cause(TARGET.decode().encode("latin-1"))
    assert "not UTF-8" in cause("собака\nкошка\nмышь\n".encode("cp1251"))
    assert "CR-only" in cause(TARGET.replace(b"\n", b"\r"))
    assert "CR-only" in cause(TARGET.replace(b"\n", b"\r") + b"\n")
    assert (
        "CR-only"
        in attend("score", "-", "--input", tmp_path / "text.de", stdin=TARGET, status=2).stderr
    )
    for encoding in "utf-16-le", "utf-16-be":
        for text in SOURCE.decode(), TARGET.decode(), "собака\r\nкошка\r\nмышь\r\n":
            assert "UTF-16 without" in cause(text.encode(encoding))
    assert f"has 3 lines, but {tmp_path / 'text.de'} has 5" in cause(TARGET + b"\nmehr\n")
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as tar:
        tar.add(tmp_path / "text.en", "text.en")
    assert "tar archive" in cause(archive.getvalue())
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("text.de", TARGET)
    assert "zip archive" in cause(archive.getvalue())


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_a_large_compressed_file_is_read_whole(tmp_path, compress):
    """The format is told from the first read, which here ends inside a compressed block."""
    text = random.Random(1).randbytes(300_000).hex("\n", 40).encode()
    plain, packed = write(tmp_path, text, compress(text))
    assert json.loads(attend("score", plain, "--input", packed, "--json").stdout)["chrf"] == 100


def test_a_wrong_gzip_checksum_is_refused(tmp_path):
    packed = gzip.compress(TARGET, compresslevel=0).replace(b"Hund", b"Mund")
    for target in packed, lzma.compress(packed):
        assert "damaged" in refusal(tmp_path, "--train", *write(tmp_path, target=target))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd])
@pytest.mark.slow
def test_broken_archives(tmp_path, compress):
    text = random.Random(1).randbytes(50_000).hex("\n", 4).encode()
    packed = compress(text)
    middle = len(packed) // 2
    flipped = packed[:middle] + bytes([packed[middle] ^ 1]) + packed[middle + 1 :]
    for broken in packed[:middle], packed[:-2], flipped + compress(b""), packed + packed[:2]:
        result = attend("score", "-", "--input", write(tmp_path)[0], stdin=broken, status=2)
        assert "standard input is truncated or damaged" in result.stderr


@pytest.mark.slow
def test_tab_separated_files(tmp_path, clean_hash):
    rows = list(zip(SOURCE.decode().splitlines(), TARGET.decode().splitlines(), strict=True))
    table = tmp_path / "table.tsv"
    table.write_text("".join(f"{en}\t{de}\n" for en, de in rows) + "a\tstray\ttab\n\n")
    manifest = prepare(tmp_path / "two", "--train", table)
    assert (manifest["content_hash"], manifest["dropped"]["columns"]) == (clean_hash, 1)

    table.write_text("".join(f"7\t{de}\t{en}\tcredit\n" for en, de in rows) + "8\ta\tb\tc\td")
    assert "--columns" in refusal(tmp_path, "--train", table)
    chosen = prepare(tmp_path / "chosen", "--train", table, "--columns", "3,2")
    assert chosen["content_hash"] == clean_hash

    table.write_text("".join(f'"{en}"\t"{de}"\n' for en, de in rows))
    assert "in quotes" in refusal(tmp_path, "--train", table)

    with table.open("w", newline="") as file:
        csv.writer(file, "excel-tab").writerow(['"No", he said', "Nein"])
        file.write('"Yes."\t"Ja", "ja"\n')
    prepare(tmp_path / "quoted", "--train", table, "--valid", table, "--keep-overlap")
    assert (tmp_path / "quoted/valid.source.txt").read_text() == '"No", he said\n"Yes."\n'
    assert (tmp_path / "quoted/valid.target.txt").read_text() == 'Nein\n"Ja", "ja"\n'


def test_an_xml_test_set_serves_in_every_role(tmp_path):
    xml = tmp_path / "test.xml"
    xml.write_text("""<?xml version='1.0'?><dataset><doc><src><seg>a &amp; b</seg></src>
        <ref translator="A"><seg>one two three four</seg></ref>
        <ref translator="B"><seg>five six seven eight</seg></ref>
        <hyp system="good"><seg>five six seven eight</seg></hyp>
        <hyp system="bad"><seg>nine</seg></hyp></doc>
        <doc testsuite="x"><src><seg>left out</seg></src></doc></dataset>""")
    prepare(tmp_path / "data", "--train", xml, "--valid", xml, "--keep-overlap")
    assert (tmp_path / "data/valid.source.txt").read_text() == "a & b\n"
    assert (tmp_path / "data/valid.target.txt").read_text() == "one two three four\n"
    assert "good, bad" in attend("score", xml, "--input", xml, status=2).stderr
    score = json.loads(attend("score", xml, "--input", xml, "--system", "good", "--json").stdout)
    assert score["bleu"] == pytest.approx(100) and "nrefs:2" in score["signature"]


def lines_of(file):
    return gzip.decompress(file.read_bytes()).decode().removesuffix("\n").split("\n")


def as_read(out, files, vocabulary):
    """The text that attend finds in `files`, by side."""
    prepare(out, "--train", *files, "--valid", *files, "--keep-overlap", "--vocab", vocabulary)
    texts = [(out / f"valid.{side}.txt").read_bytes().decode() for side in ("source", "target")]
    return [text.removesuffix("\n").split("\n") for text in texts]


@pytest.mark.thorough
@pytest.mark.slow
def test_every_real_file_reads_as_documented(tmp_path, real_data, data):
    outs = (tmp_path / str(number) for number in range(100))
    counts = {}
    for english in real_data.glob("*/**/*.en.gz"):
        for other in english.parent.glob(english.name.replace(".en.gz", ".[df][er].gz")):
            read = as_read(next(outs), (english, other), data)
            assert read == [lines_of(english), lines_of(other)]
            counts[other.name] = len(read[0])
    assert counts.items() >= {("train.de.gz", 29_000), ("newstest2009.de.gz", 2525)}
    assert counts["de-en.de.gz"] == counts["fr-en.fr.gz"] == 20_000

    for language in "de", "fr":
        names = f"{language}en-src.en", f"{language}en-ref.{language}"
        files = [real_data / "wmt14-sgm" / f"newstest2014-{name}.sgm.gz" for name in names]
        for side, read in zip(("en", language), as_read(next(outs), files, data), strict=True):
            plain = lines_of(real_data / f"newstest/en-{language}/newstest2014.{side}.gz")
            assert [line.split() for line in read] == [line.split() for line in plain]

    wmt22 = real_data / "wmt22"
    plain = [
        lines_of(wmt22 / f"generaltest2022.de-fr.{name}.gz") for name in ("src.de", "ref.A.fr")
    ]
    assert as_read(next(outs), [wmt22 / "wmttest2022.de-fr.all.xml.gz"], data) == plain
    tatoeba = real_data / "tatoeba" / "deu.txt.gz"
    rows = ["\t".join(pair) for pair in zip(*as_read(next(outs), [tatoeba], data), strict=True)]
    assert rows == lines_of(tatoeba) and len(rows) == 169_197

"""Small parallel texts, and running `attend prepare` on them."""

import codecs
import gzip
import json

import h5py
from conftest import attend

SOURCE = b"the dog runs\nthe cat sleeps\na dog sees the cat\n"
TARGET = "der Hund läuft\ndie Katze schläft\nein Hund sieht die Katze\n".encode()


def write(folder, source=SOURCE, target=TARGET, name="text"):
    files = folder / f"{name}.en", folder / f"{name}.de"
    files[0].write_bytes(source)
    files[1].write_bytes(target)
    return files


def prepare(out, *arguments, **options):
    attend("prepare", *arguments, "--out", out, **options)
    return json.loads((out / "manifest.json").read_text())


def refusal(folder, *arguments):
    """The error of a run that must leave nothing behind."""
    before = set(folder.iterdir())
    result = attend("prepare", "--out", folder / "refused", *arguments, status=2)
    assert set(folder.iterdir()) == before
    assert sum(line.startswith("error: ") for line in result.stderr.splitlines()) == 1
    return result.stderr.splitlines()[-1]


def stored_text(data, corpus, side, joint=""):
    pieces = json.loads((data / "vocabulary.json").read_text())["pieces"]
    lines = []
    for shard in corpus["shards"]:
        with h5py.File(data / shard["file"]) as file:
            assert file[f"{side}_ids"].dtype == "uint16"
            assert file[f"{side}_ids"].chunks is None
            ids, offsets = file[f"{side}_ids"][:], file[f"{side}_offsets"][:]
        for begin, end in zip(offsets[:-1], offsets[1:], strict=True):
            lines.append(joint.join(pieces[i] for i in ids[begin:end]).replace("▁", " ").strip())
    return lines


def lines_of(file):
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    return content.decode().split("\n")[:-1]


def pairs_in(source, target):
    return list(zip(lines_of(source), lines_of(target), strict=True))


def write_pairs(folder, pairs, name="text"):
    sides = ("".join(f"{line}\n" for line in side).encode() for side in zip(*pairs, strict=True))
    return write(folder, *sides, name=name)


def enciphered(line):
    """A language that no identifier has heard of."""
    return codecs.encode(line, "rot13")

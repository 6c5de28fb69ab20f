"""What is trained: a shape, and a corpus that attend has cut into pieces for all trainers.

The peers read attend's token ids as their words, so all have the same pieces and the same pairs.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import h5py
from common import corpus_folder, prepare_multi30k, run
from wmt_like import SHAPES, Shape

UPDATE_TOKENS = 3500  # real ones, of the target side
SIDES = ("source", "target")

# Mozilla's "tiny" student: this shape, but with a decoder of two SSRU layers.
STUDENT = Shape(6, 256, 1536, 8)
STUDENT_DECODER_LAYERS = 2


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """An empty folder, which takes the name of `folder` only when the block has succeeded."""
    draft = emptied(folder.with_name(f"{folder.name}.draft"))
    yield draft
    draft.rename(folder)


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def write_ids(data: Path, side: str, file: Path) -> None:
    """A side of attend's prepared training data, as a line of token ids for each sentence."""
    with file.open("w") as text:
        for path in sorted(data.glob("train*.h5")):
            with h5py.File(path) as shard:
                ids, offsets = (
                    shard[f"{side}_{name}"][...].tolist() for name in ("ids", "offsets")
                )
            for begin, end in pairwise(offsets):
                print(*ids[begin:end], file=text)


def read_pieces(folder: Path) -> list[str]:
    return list(json.loads((folder / "vocabulary.json").read_text())["pieces"])


def peer_words(vocabulary_size: int, specials: int = 4) -> list[str]:
    """The ids that follow a peer's special words.

    attend has two of those and then the bytes 0 and 1, which no text holds. So a peer with four
    still gets an output layer of the same size.
    """
    return [str(token) for token in range(specials, vocabulary_size)]


def prepare_europarl(out: Path) -> None:
    texts = corpus_folder("europarl")
    train = (texts / "de-en.en.gz", texts / "de-en.de.gz")
    run("attend", "prepare", "--train", *train, "--vocab-size", 32_000, "--out", out)
    if (size := len(read_pieces(out))) < 32_000:
        sys.exit(f"error: the text in {texts} fills only {size:,} of 32,000 pieces")


@dataclass(frozen=True)
class Task:
    name: str  # of the shape
    folder: Path

    @property
    def shape(self) -> Shape:
        return STUDENT if self.is_student else SHAPES[self.name]

    @property
    def is_student(self) -> bool:
        return self.name == "student"

    @property
    def decoder_layers(self) -> int:
        return STUDENT_DECODER_LAYERS if self.is_student else self.shape.layers

    @property
    def data(self) -> Path:
        return self.folder / "corpus" / "prepared"

    @property
    def texts(self) -> list[Path]:
        return [self.folder / "corpus" / f"ids.{side}" for side in SIDES]

    @property
    def vocabulary_size(self) -> int:
        return len(read_pieces(self.data))

    @property
    def fill(self) -> float:
        """Real target tokens, as a share of a limit on the padded tokens of either side."""
        return {"tiny": 0.88, "base": 0.8}[self.name]

    def prepare(self) -> None:
        if self.data.exists():
            return
        with filling(self.folder / "corpus") as draft:
            data = draft / self.data.name
            (prepare_europarl if self.name == "base" else prepare_multi30k)(data)
            for side, text in zip(SIDES, self.texts, strict=True):
                write_ids(data, side, draft / text.name)

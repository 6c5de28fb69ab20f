"""The text that the models train on and are judged on, in each of its forms."""

import gzip
import re
from pathlib import Path

import sentencepiece
from common import corpus_folder, run

from foreign.task import LANGUAGES, SEGMENTER, Task

PARTS = {"train": "train", "test": "test_2016_flickr"}  # with their names in Multi30k


def write_texts(task: Task, is_fixture: bool) -> None:
    task.texts.mkdir(parents=True, exist_ok=True)
    if is_fixture and not (task.texts / "demo").exists():
        run("attend-demo-corpus", task.texts / "demo")
    for part in PARTS:
        english, german = (read_lines(task, part, side, is_fixture) for side in ("en", "de"))
        capitals = [line.upper() for line in german]
        for language, lines in zip(LANGUAGES, (english, german, capitals), strict=True):
            for form, word in ("raw", r"\S+"), ("words", r"\w+|\S"):
                write_tokens([re.findall(word, x) for x in lines], task.file(part, form, language))
    write_pieces(task)


def read_lines(task: Task, part: str, language: str, is_fixture: bool) -> list[str]:
    if is_fixture:
        text = (task.texts / "demo" / f"{part}.{language}").read_text()
    else:
        packed = corpus_folder("multi30k") / f"{PARTS[part]}.{language}.gz"
        text = gzip.decompress(packed.read_bytes()).decode()
    return text.split("\n")[: 30 if is_fixture and part == "test" else -1]


def write_tokens(lines: list[list[str]], out: Path) -> None:
    out.write_text("".join(" ".join(tokens) + "\n" for tokens in lines))


def write_pieces(task: Task) -> None:
    model = task.texts / SEGMENTER
    if not model.exists():
        sentencepiece.SentencePieceTrainer.train(
            input=[str(task.file("train", "raw", language)) for language in LANGUAGES],
            model_prefix=str(model.with_suffix("")),
            model_type="bpe",
            vocab_size=2 * task.pieces,
            character_coverage=1,
            normalization_rule_name="identity",  # whose table is empty
            num_threads=1,
            minloglevel=2,
        )
    segmenter = sentencepiece.SentencePieceProcessor(str(model))
    for part in PARTS:
        for language in LANGUAGES:
            lines = task.file(part, "raw", language).read_text().split("\n")[:-1]
            write_tokens(segmenter.encode(lines, out_type=str), task.file(part, "pieces", language))

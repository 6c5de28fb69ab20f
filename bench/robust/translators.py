"""Translating and scoring lists of lines."""

import gzip
import json
from collections.abc import Sequence
from pathlib import Path

from common import ENVS, ROOT, corpus_folder, run


def corpus_lines(corpus: str, name: str) -> list[str]:
    return (
        gzip.decompress((corpus_folder(corpus) / f"{name}.gz").read_bytes())
        .decode()
        .split("\n")[:-1]
    )


def saved(name: str, lines: Sequence[str]) -> Path:
    """In the working folder."""
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return Path(name)


def by_attend(model: Path, lines: Sequence[str], *options: object) -> list[str]:
    source = "--input", saved("source.txt", lines), "--plain-text"
    return run("attend", "translate", model, *source, *options).stdout.split("\n")[:-1]


def by_ctranslate2(model: Path, lines: Sequence[str]) -> list[str]:
    """With nothing but CTranslate2 and SentencePiece."""
    exported = Path(f"{model.name}-ctranslate2")
    if not exported.exists():
        run("attend", "export", model, "--format", "ctranslate2", "--out", exported)
    script = ENVS / "ecosystem/bin/python", ROOT / "bench/ctranslate2_translate.py"
    run(*script, exported, exported, saved("source.txt", lines), "output.txt", "float32")
    return Path("output.txt").read_text().split("\n")[:-1]


def scores(outputs: Sequence[str], references: Sequence[str], *options: str) -> dict[str, float]:
    files = saved("reference.txt", references), "--input", saved("output.txt", outputs)
    result = json.loads(run("attend", "score", *files, "--plain-text", "--json", *options).stdout)
    return {name: result[name] for name in ("bleu", "chrf")}

"""A teacher, its student, and the student's shape trained on the references for as long.

    ./run exec python bench/distilling.py CORPUS FOLDER TEACHER_MINUTES STUDENT_MINUTES

BLEU is on the validation and the test set. The speed is source words a second of the whole command,
on one core, over the first 20,000 training sentences: the median of three rounds. Bergamot's is
without its start. What is in FOLDER already is not trained again.
"""

import argparse
import gzip
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from common import ENVS, ROOT, install_environment, run
from equal_time import CORPORA, Corpus
from scored_runs import bleu_of_text

SHAPE = "encoder_layers", "decoder_layers", "d_model", "d_ff", "heads"
TIMED_LINES = 20_000

Translate = Callable[[Path, Path], float]  # from a source to an output; returns the seconds


def in_attend(model: Path, *options: object) -> Translate:
    def translate(source: Path, output: Path) -> float:
        start = time.monotonic()
        files = "--input", source, "--output", output
        run("taskset", "-c", 0, "attend", "translate", model, *files, "--threads", 1, *options)
        return time.monotonic() - start

    return translate


def in_bergamot(export: Path, *options: str) -> Translate:
    def translate(source: Path, output: Path) -> float:
        program = ENVS / "bergamot" / "bin" / "python", ROOT / "bench" / "bergamot_translate.py"
        command = ["taskset", "-c", "0", *map(str, program), str(export / "config.yml"), *options]
        with source.open() as text, output.open("w") as translations:
            done = subprocess.run(
                command, stdin=text, stdout=translations, stderr=subprocess.PIPE, check=True
            )
        return float(done.stderr)

    return translate


def unpacked(packed: Path, out: Path, lines: int | None = None) -> Path:
    out.write_bytes(b"".join(gzip.decompress(packed.read_bytes()).splitlines(True)[:lines]))
    return out


def train_all(corpus: Corpus, folder: Path, teacher_minutes: float, minutes: float) -> None:
    data, teacher, student = folder / "data", folder / "teacher", folder / "student"
    if not data.exists():
        sets = "--train", *corpus.part("train"), "--valid", *corpus.part("val")
        run("attend", "prepare", *sets, "--align", "--out", data)

    def make(out: Path, *command: object) -> None:
        if not out.exists():
            start = time.monotonic()
            run("attend", *command, "--data", data, "--out", out)
            print(f"The {out.name} took {time.monotonic() - start:.0f} s", flush=True)

    make(teacher, "train", "auto", f"train.minutes={teacher_minutes}")
    make(student, "distil", teacher, f"train.minutes={minutes}")
    model = json.loads(run("attend", "inspect", student, "--json").stdout)["model"]
    shape = (f"model.{key}={model[key]}" for key in SHAPE)
    make(folder / "untaught", "train", "student", f"train.minutes={minutes}", *shape)
    if not (folder / "export").exists():
        run("attend", "export", student, "--out", folder / "export")


def count_tags_carried(export: Path, source: Path, scratch: Path) -> None:
    """Puts each sentence's longest word in bold."""
    lines = [x for x in source.read_text().splitlines() if not re.search("[<>&]", x)]
    words = (max(re.findall(r"\w+", line), key=len) for line in lines)
    marked = (x.replace(word, f"<b>{word}</b>", 1) for x, word in zip(lines, words, strict=True))
    scratch.write_text("".join(f"{line}\n" for line in marked))
    output = scratch.with_suffix(".out")
    in_bergamot(export, "--html")(scratch, output)
    filled = sum(bool(re.search(r"<b>[^<]*\w", x)) for x in output.read_text().splitlines())
    print(f"Bergamot puts a word in bold in {filled} of {len(lines)} outputs")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", choices=["multi30k", "sorbian"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("teacher_minutes", type=float)
    parser.add_argument("student_minutes", type=float)
    parser.add_argument("--rounds", type=int, default=3, help="of timing; 0 times nothing")
    options = parser.parse_args()
    corpus, folder = CORPORA[options.corpus], options.folder
    folder.mkdir(parents=True, exist_ok=True)
    if not install_environment("bergamot"):
        sys.exit(1)
    train_all(corpus, folder, options.teacher_minutes, options.student_minutes)

    student, output = folder / "student", folder / "output.txt"
    systems = {
        "The teacher, beam 4": in_attend(folder / "teacher"),
        "The student, greedy": in_attend(student, "--beam", 1),
        "Without its shortlist": in_attend(student, "--beam", 1, "--no-shortlist"),
        "In Bergamot": in_bergamot(folder / "export"),
        "Its shape, trained on the references": in_attend(folder / "untaught", "--beam", 1),
    }
    timed = unpacked(corpus.part("train")[0], folder / "timed.txt", TIMED_LINES)
    seconds: dict[str, list[float]] = {name: [] for name in list(systems)[:-1]}
    for _ in range(options.rounds):
        for name, times in seconds.items():
            times.append(systems[name](timed, output))

    print("| | Validation BLEU | Test BLEU | Words a second |\n|---|--:|--:|--:|")
    for name, translate in systems.items():
        scores = []
        for part in "val", corpus.test:
            source, reference = corpus.part(part)
            translate(unpacked(source, folder / f"{part}.txt"), output)
            scores.append(f"{bleu_of_text(output, reference):.2f} |")
        words = len(timed.read_text().split())
        speed = f"{words / statistics.median(seconds[name]):,.0f}" if seconds.get(name) else ""
        print(f"| {name} |", *scores, f"{speed} |", flush=True)
    count_tags_carried(folder / "export", folder / "val.txt", folder / "marked.txt")


if __name__ == "__main__":
    main()

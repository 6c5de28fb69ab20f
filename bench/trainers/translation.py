"""Beam search by attend and by fairseq-generate, with the same weights on the same sentences."""

import gzip
import re
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from common import corpus_folder, run

from trainers import fairseq
from trainers.processes import CORES, Command, complete, peer_command
from trainers.task import Task, emptied, read_pieces, write_ids
from trainers.trainer import install

BEAM = 4
BATCH_SIZES = (32, 64, 128, 256)

# fairseq divides a score by length^lenpen. At 15 tokens, this has the slope of the paper's penalty.
# Its length limit is attend's too: 50 more than the source.
SEARCH = f"--beam {BEAM} --lenpen 0.45 --max-len-a 1 --max-len-b 50"
TUNING = "--cpu --num-workers 0 --required-batch-size-multiple 1"


@dataclass
class Result:
    translations: list[str] = field(default_factory=list)
    whole: list[float] = field(default_factory=list)  # seconds of the command, each round
    search: list[float] = field(default_factory=list)  # without starting, reading and writing


def trained_model(task: Task) -> Path:
    """By the whole `tiny` recipe. An interrupted run resumes."""
    model, out = task.folder / "model", task.folder / "model-run"
    if not model.exists():
        print(f"Training a model in {out}, which takes minutes", file=sys.stderr)
        task.prepare()
        run("attend", "train", "tiny", "--data", task.data, "--out", out, "--workers", CORES)
        run("attend", "average", out, "--last", 3, "--out", model)
    return model


def detokenize(words: str, pieces: list[str]) -> str:
    text = b""
    for piece in (pieces[int(word)] if word.isdigit() else word for word in words.split()):
        byte = re.fullmatch(r"<0x(..)>", piece)
        text += bytes.fromhex(byte[1]) if byte else piece.replace("▁", " ").encode()
    return text.decode(errors="replace").strip()


def hypotheses_in(output: str, pieces: list[str]) -> list[str]:
    """Those that fairseq-generate printed, as text and in the input's order."""
    lines = {int(n): words for n, words in re.findall(r"^H-(\d+)\t.*\t(.*)", output, re.M)}
    return [detokenize(lines[n], pieces) for n in sorted(lines)]


class Contest:
    def __init__(self, model: Path, sentences: int, folder: Path) -> None:
        self.model, self.folder, self.pieces = model, emptied(folder), read_pieces(model)
        test = corpus_folder("multi30k") / "test_2016_flickr.en.gz"
        lines = gzip.decompress(test.read_bytes()).splitlines(keepends=True)[:sentences]
        self.input = folder / "input.txt"
        self.input.write_bytes(b"".join(lines))
        self.attend = Result()
        self.fairseq: dict[tuple[int, int], Result] = {}  # by processes and batch size

    def set_up_fairseq(self) -> None:
        install("fairseq")
        data, prepared = emptied(self.folder / "data"), self.folder / "prepared"
        pairs = ("--train", self.input, self.input, "--force")
        run("attend", "prepare", *pairs, "--vocab", self.model, "--out", prepared)
        write_ids(prepared, "source", self.folder / "ids.source")
        fairseq.binarize_source(data, len(self.pieces), self.folder / "ids")
        driver = (fairseq.BIN / "python", "-m", "trainers.drivers.fairseq_import")
        complete([peer_command(*driver, self.model, data, self.folder / "model.pt")], self.folder)

    def timed(self, commands: list[Command], result: Result) -> list[str]:
        start = time.perf_counter()
        outputs = complete(commands, self.folder)
        result.whole.append(time.perf_counter() - start)
        return outputs

    def run_attend(self) -> None:
        output = self.folder / "attend.txt"
        files = ("--input", self.input, "--output", output)
        words = ("attend", "translate", self.model, "--beam", BEAM, *files)
        self.timed([Command(words, {"CUDA_VISIBLE_DEVICES": ""})], self.attend)
        self.attend.translations = output.read_text().splitlines()

    def run_fairseq(self, processes: int, batch_size: int) -> None:
        result = self.fairseq.setdefault((processes, batch_size), Result())
        commands = [
            peer_command(
                *(fairseq.BIN / "fairseq-generate", self.folder / "data", *fairseq.LANGUAGES),
                *("--path", self.folder / "model.pt", *SEARCH.split(), *TUNING.split()),
                *("--batch-size", batch_size, "--num-shards", processes, "--shard-id", shard),
                threads=CORES // processes,
                TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1",  # its checkpoints hold their options
            )
            for shard in range(processes)
        ]
        output = "\n".join(self.timed(commands, result))
        shards = re.findall(r"Translated ([\d,]+) sentences .*\(([\d.]+) sentences/s", output)
        result.search.append(max(int(n.replace(",", "")) / float(speed) for n, speed in shards))
        result.translations = hypotheses_in(output, self.pieces)

    def best(self) -> tuple[int, int]:
        """fairseq's fastest search, among the settings that ran the most rounds."""
        searches = {setting: result.search for setting, result in self.fairseq.items()}
        return min(
            searches, key=lambda key: (-len(searches[key]), statistics.median(searches[key]))
        )

    def first_round(self) -> None:
        """fairseq's best batch size with a process a core, and then that size in one process."""
        self.run_attend()
        for batch_size in BATCH_SIZES:
            self.run_fairseq(CORES, batch_size)
        if CORES > 1:
            self.run_fairseq(1, self.best()[1])


def print_row(name: str, seconds: list[float], sentences: int) -> None:
    median = statistics.median(seconds)
    times = (f"{figure:.2f} |" for figure in (median, max(seconds), min(seconds)))
    print(f"| {name} | {len(seconds)} |", *times, f"{sentences / median:,.0f} |")


def print_results(contest: Contest) -> None:
    ours, theirs = contest.attend, contest.fairseq[contest.best()]
    sentences = len(ours.translations)
    print(f"\n## Translating {sentences:,} sentences: beam {BEAM}, {CORES} cores\n")
    print("| Translator | Rounds | Seconds | Slowest | Fastest | Sentences a second |")
    print("|---|--:|--:|--:|--:|--:|")
    print_row("attend, whole command", ours.whole, sentences)
    for (processes, batch_size), result in contest.fairseq.items():
        name = f"fairseq ({processes} × {CORES // processes}, batches of {batch_size})"
        print_row(f"{name}, whole command", result.whole, sentences)
        print_row(f"{name}, search alone", result.search, sentences)

    seconds = statistics.median(ours.whole)
    whole = min(statistics.median(result.whole) for result in contest.fairseq.values())
    print(f"\n- attend is {whole / seconds:.2f} times as fast as fairseq, as whole commands.")
    ratio = statistics.median(theirs.search) / seconds
    print(f"- Its whole command is {ratio:.2f} times as fast as fairseq's search alone.")
    equal = sum(a == b for a, b in zip(ours.translations, theirs.translations, strict=True))
    words = [len(" ".join(result.translations).split()) for result in (ours, theirs)]
    print(
        f"- {equal / sentences:.1%} of the translations are equal. "
        f"attend's have {words[0]:,} words, and fairseq's {words[1]:,}."
    )


def compare_translation(model: Path, sentences: int, rounds: int, folder: Path) -> None:
    contest = Contest(model, sentences, folder)
    contest.set_up_fairseq()
    contest.first_round()
    for _ in range(rounds - 1):
        contest.run_attend()
        contest.run_fairseq(*contest.best())
    print_results(contest)

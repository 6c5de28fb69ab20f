"""`attend prepare` at the sizes of WMT14, and training from its shards.

    ./run exec cmake --build build/cpu
    ./run exec python bench/prepare_scale.py FOLDER [sizes] [start] [peer]

sizes  4.5M and 36M distinct pairs, through pipes: learning 32,000 pieces, cleaning, --dedup
start  on the shards that `sizes` left: seconds to step 1 and to a late resume; the loader's speed
peer   1M pairs with a ready vocabulary, beside spm_encode and fairseq-preprocess on all cores

The text comes from attend-bench-text, whose two processes share the cores with `prepare`. FOLDER
needs 20 GB.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
from common import corpus_folder, run
from trainers import fairseq
from trainers.trainer import install

CORES = len(os.sched_getaffinity(0))
SIDES = ("source", "target")
SIZES = (4_500_000, 36_000_000)
PEER_PAIRS = 1_000_000


def text_command(side: str, pairs: int) -> str:
    stems = [corpus_folder("europarl") / "de-en"]
    stems += [corpus_folder("newstest") / f"en-de/newstest{year}" for year in range(2008, 2015)]
    files = [f"{stem}.{language}.gz" for stem in stems for language in ("en", "de")]
    return shlex.join(["attend-bench-text", side, str(pairs), *files])


def timed(*scripts: str) -> tuple[float, int]:
    """Runs shell scripts side by side. Returns the seconds, and the largest peak memory."""
    start, peak = time.perf_counter(), 0
    for process in [subprocess.Popen(["bash", "-c", script]) for script in scripts]:
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"error: {process.args!r} failed")
        peak = max(peak, usage.ru_maxrss * 1024)
    return time.perf_counter() - start, peak


def measure_sizes(folder: Path) -> None:
    print("| Pairs | Kept | Tokens | Seconds | Seconds a million | Peak GB |\n" + "|--:" * 6 + "|")
    for pairs in SIZES:
        out = folder / str(pairs)
        pipes = " ".join(f"<({text_command(side, pairs)})" for side in SIDES)
        options = f"--vocab-size 32000 --dedup --overwrite --out {shlex.quote(str(out))}"
        seconds, peak = timed(f"exec attend prepare --train {pipes} {options}")
        data = json.loads((out / "manifest.json").read_text())
        print(
            f"| {pairs:,} | {data['pairs']:,} | {sum(data['tokens'].values()):,} | {seconds:.0f} "
            f"| {seconds / pairs * 1e6:.1f} | {peak / 1e9:.2f} |"
        )


def seconds_to_train(data: Path, out: Path, step: int) -> float:
    """From the command's start until `step` is reported, in small steps of `tiny`."""
    settings = f"train.steps={step}", "train.log_every=1"
    command = ["attend", "train", "tiny", "--data", str(data), "--out", str(out), *settings]
    start = time.perf_counter()
    with subprocess.Popen([*command, "--workers", "2"], stderr=subprocess.PIPE, text=True) as job:
        lines = [(time.perf_counter() - start, line) for line in job.stderr or []]
    if job.returncode != 0:
        raise SystemExit("".join(line for _, line in lines))
    return next(seconds for seconds, line in lines if line.startswith(f"step {step} | epoch"))


def move_to_late_in_the_epoch(checkpoint: Path, pair: int) -> None:
    """As if the run had come so far. A manifest holds the checksum of itself with zeros for it."""
    file, blank = checkpoint / "manifest.json", "0" * 16
    manifest = json.loads(file.read_text()) | {"checksum": blank}
    manifest["training"]["pair"] = pair
    file.write_text(json.dumps(manifest))
    checksum = run("xxhsum", "-H3", file).stdout.split()[0].removeprefix("XXH3_")
    file.write_text(file.read_text().replace(blank, checksum, 1))


def measure_start(folder: Path) -> None:
    data, out = folder / str(SIZES[-1]), folder / "run"
    shutil.rmtree(out, ignore_errors=True)
    for shard in data.glob("*.h5"):  # out of the page cache
        with shard.open() as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    print(f"\nStep 1 is done after {seconds_to_train(data, out, 1):.1f} s, from a cold cache")
    move_to_late_in_the_epoch(out / "checkpoints" / "step-00000001", SIZES[-1] * 9 // 10)
    print(
        f"A resume at 90% of an epoch has a step done after {seconds_to_train(data, out, 2):.1f} s"
    )
    loader = json.loads(run("attend-bench-loader", data).stdout)
    print(
        f"The loader yields {loader['tokens_per_second'] / 1e6:.1f}M target tokens a second, in a "
        f"process with {loader['private_bytes'] / 1e6:.0f} MB of private memory"
    )


def check_same_tokens(data: Path, pieces_file: Path, side: str) -> None:
    table = json.loads((data / "vocabulary.json").read_text())["pieces"]
    with pieces_file.open(encoding="utf-8", newline="\n") as theirs:
        for file in sorted(data.glob("train1-*.h5")):
            with h5py.File(file) as shard:
                pieces = np.array(table, dtype=object)[shard[f"{side}_ids"][:]].tolist()
                offsets = shard[f"{side}_offsets"][:].tolist()
            for begin, end in zip(offsets, offsets[1:], strict=False):
                if (line := next(theirs)) != " ".join(pieces[begin:end]) + "\n":
                    raise SystemExit(f"error: spm_encode gives other tokens: {line}")
        if theirs.read():
            raise SystemExit("error: spm_encode gives more lines")


def measure_peer(folder: Path) -> None:
    install("fairseq")
    work = folder / "peer"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    os.chdir(work)
    shutil.copy(folder / str(SIZES[0]) / "sentencepiece.model", "m.model")
    timed(*(f"{text_command(side, PEER_PAIRS)} >text.{side}" for side in SIDES))
    table = run("spm_export_vocab", "--model=m.model").stdout.rstrip("\n").split("\n")
    Path("dict.txt").write_text("".join(row.split("\t")[0] + " 1\n" for row in table[2:]))

    keep_all = "--max-length 100000 --max-ratio 0"
    ours, _ = timed(
        f"attend prepare --train text.{{source,target}} --vocab m.model {keep_all} --out data"
    )
    encode, _ = timed(
        *(f"spm_encode --model=m.model <text.{side} >pieces.{side}" for side in SIDES)
    )
    binarize, _ = timed(
        f"{shlex.quote(str(fairseq.BIN / 'fairseq-preprocess'))} -s source -t target --trainpref "
        f"pieces --srcdict dict.txt --joined-dictionary --workers {CORES} --destdir bin >&2"
    )
    for side in SIDES:
        check_same_tokens(Path("data"), Path(f"pieces.{side}"), side)
    print(
        f"\n{PEER_PAIRS:,} pairs, with the same tokens: attend {ours:.1f} s; spm_encode "
        f"{encode:.1f} s and fairseq-preprocess {binarize:.1f} s: "
        f"{(encode + binarize) / ours:.1f} times as fast"
    )


def main() -> None:
    parts = {"sizes": measure_sizes, "start": measure_start, "peer": measure_peer}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts, help="default: all")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for part in options.parts or parts:
        parts[part](folder)


if __name__ == "__main__":
    main()

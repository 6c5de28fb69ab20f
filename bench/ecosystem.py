"""A trained English-German model, exported: agreement with transformers and CTranslate2 on
Multi30k's test set, and the speed of beam search beside CTranslate2.

./run exec python bench/ecosystem.py MODEL FOLDER
"""

import gzip
import json
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

from common import ENVS, ROOT, corpus_folder, install_environment, run


def compare(model: Path, python: Path, work: Path) -> None:
    texts = work / "test.en", work / "test.de"
    judge = [python, ROOT / "bench" / "judge.py", work / "exported", *texts, work / "converted"]
    verdict = json.loads(run(*judge).stdout)
    translate = ["attend", "translate", model, "--input", texts[0]]
    rows = run(*translate, "--score", texts[1], "--by-token").stdout.splitlines()
    differences = [
        abs(float(ours) - theirs)
        for row, values in zip(rows, verdict["log_probabilities"], strict=True)
        for ours, theirs in zip(row.split("\t")[3].split(), values, strict=True)
    ]
    far = sum(not difference <= 1e-4 for difference in differences)
    print(f"log-probabilities off by over 1e-4: {far} of {len(differences)}")
    print(f"the largest difference: {max(differences):.1e}")
    greedy = run(*translate, "--beam", 1).stdout.splitlines()
    for peer in "transformers", "ctranslate2":
        equal = sum(a == b for a, b in zip(greedy, verdict[peer], strict=True))
        print(f"greedy output equal to that of {peer}: {equal} of {len(greedy)}")


def race(model: Path, python: Path, work: Path) -> None:
    ours = ["attend", "translate", model, "--input", work / "test.en", "--output", work / "out"]
    theirs: list[object] = [python, ROOT / "bench" / "ctranslate2_translate.py"]
    theirs += [work / name for name in ("converted", "exported", "test.en", "out")]
    theirs.append("float32")
    seconds = defaultdict(list)
    for _ in range(5):
        start = time.monotonic()
        run(*ours, "--length-penalty", "power", "--alpha", 1)
        seconds["attend, the whole command"].append(time.monotonic() - start)
        start = time.monotonic()
        seconds["CTranslate2, its search alone"].append(float(run(*theirs).stdout))
        seconds["CTranslate2, the whole script"].append(time.monotonic() - start)
    for name, rounds in seconds.items():
        print(f"{name}: {statistics.median(rounds):.2f} s ({min(rounds):.2f}-{max(rounds):.2f})")


def main(model: Path, work: Path) -> None:
    if not install_environment("ecosystem"):
        sys.exit(1)
    python = ENVS / "ecosystem" / "bin" / "python"
    work.mkdir(parents=True, exist_ok=True)
    for language in "en", "de":
        packed = corpus_folder("multi30k") / f"test_2016_flickr.{language}.gz"
        (work / f"test.{language}").write_bytes(gzip.decompress(packed.read_bytes()))
    run("attend", "export", model, "--out", work / "exported")
    compare(model, python, work)
    race(model, python, work)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))

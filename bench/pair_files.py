"""`attend prepare` on the same pairs as two files, CSV, JSON Lines and TMX, at two sizes.

    ./run exec cmake --build build/cpu
    ./run exec python bench/pair_files.py FOLDER

It learns 32,000 pieces from each. Learning takes a sample, and so hides how reading grows: each is
also prepared with a ready vocabulary. FOLDER needs 2 GB.
"""

import argparse
import csv
import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

from prepare_scale import text_command, timed

SIZES = (100_000, 1_000_000)
FORMS = {
    "Two files": "text.en text.de",
    "CSV": "text.csv --columns en,de",
    "JSON Lines": "text.jsonl --columns en,de",
    "TMX": "text.tmx --columns en,de",
}


def pairs() -> Iterator[dict[str, str]]:
    with open("text.en", newline="\n") as sources, open("text.de", newline="\n") as targets:
        for source, target in zip(sources, targets, strict=True):
            yield {"en": source.removesuffix("\n"), "de": target.removesuffix("\n")}


def write_forms(count: int) -> None:
    timed(f"{text_command('source', count)} >text.en", f"{text_command('target', count)} >text.de")
    with open("text.csv", "w", newline="") as file:
        table = csv.DictWriter(file, ["en", "de"])
        table.writeheader()
        table.writerows(pairs())
    with open("text.jsonl", "w") as file:
        file.writelines(json.dumps({"translation": pair}) + "\n" for pair in pairs())
    with open("text.tmx", "w") as file:
        file.write('<tmx version="1.4"><header srclang="en"/><body>\n')
        for pair in pairs():
            sides = (f'<tuv xml:lang="{k}"><seg>{escape(v)}</seg></tuv>' for k, v in pair.items())
            file.write(f"<tu>{''.join(sides)}</tu>\n")
        file.write("</body></tmx>\n")


def measure(count: int) -> dict[str, tuple[float, float, int]]:
    """For each form: the seconds with learning and without, and the peak memory."""
    write_forms(count)
    results, hashes = {}, set()
    for name, files in FORMS.items():
        command = f"exec attend prepare --train {files} --overwrite"
        learning, peak = timed(f"{command} --vocab-size 32000 --out learned")
        ready, _ = timed(f"{command} --vocab learned --out ready")
        results[name] = learning, ready, peak
        hashes.add(json.loads(Path("learned/manifest.json").read_text())["content_hash"])
    if len(hashes) != 1:
        raise SystemExit(f"error: the forms give different data: {shlex.join(hashes)}")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    small, large = map(measure, SIZES)
    print("| 1M pairs | Seconds | Times 100,000's | With a ready vocabulary | Times | Peak GB |")
    print("|---" + "|--:" * 5 + "|")
    for name, (learning, ready, peak) in large.items():
        print(
            f"| {name} | {learning:.0f} | {learning / small[name][0]:.1f} | {ready:.1f} "
            f"| {ready / small[name][1]:.1f} | {peak / 1e9:.2f} |"
        )


if __name__ == "__main__":
    main()

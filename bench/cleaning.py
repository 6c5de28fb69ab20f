"""How well `prepare`'s rules and `attend filter` clean text, and how fast.

    ./run exec python bench/cleaning.py FOLDER PART...

planted  the share of each planted kind of bad pair that is removed, and of the untouched pairs
dual     the same for dual conditional cross-entropy, by two Transformers trained on that text
quality  the BLEU of 36 seconds of training on spoiled, filtered and untouched Multi30k
clean    the share of clean corpora that is removed
labels   the AUC on ParaCrawl's judged pairs, without a model and with one of Europarl
speed    pairs a second on 500,000 pairs of Europarl, beside OpusFilter's rules
"""

import argparse
import bz2
import gzip
import json
import os
import re
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from common import ENVS, corpus_folder, install_environment, run
from planted_noise import KINDS, Pair, plant
from scored_runs import WORKERS, bleu_of_model

COLUMNS = (*KINDS, "untouched")
RULES = ("mojibake", "few_letters", "untranslated", "wrong_language")
RULED_OUT = -100


def lines_of(corpus: str, name: str) -> list[str]:
    file = next(corpus_folder(corpus).glob(f"{name}.*"))
    unpack: Callable[[bytes], bytes] = bz2.decompress if file.suffix == ".bz2" else gzip.decompress
    return unpack(file.read_bytes()).decode().removesuffix("\n").split("\n")


def pairs_of(corpus: str, source: str, target: str, part: str = "train") -> list[Pair]:
    sides = (lines_of(corpus, f"{part}.{language}") for language in (source, target))
    return list(zip(*sides, strict=True))


def written(pairs: Sequence[Pair], name: str) -> list[Path]:
    files = [Path(f"{name}.source"), Path(f"{name}.target")]
    for file, lines in zip(files, zip(*pairs, strict=True), strict=True):
        file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
    return files


def spoiled_corpora() -> dict[str, tuple[list[Pair], list[str]]]:
    europarl = pairs_of("europarl-500k", "en", "fr")[:100_000]
    return {
        "Multi30k": plant(pairs_of("multi30k", "en", "de"), lines_of("multi30k", "train.fr")),
        "Europarl": plant(europarl, lines_of("europarl", "de-en.de")),
    }


def filtered(files: Sequence[Path], *options: object) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's score, and whether it is removed. The rest is in kept.source and kept.target."""
    outputs = "--output", "kept.source", "kept.target", "--scores", "scores"
    said = run("attend", "filter", *files, *outputs, *options).stderr
    scores = np.loadtxt("scores")
    kept = int(re.findall(r"^Kept (\d+)", said, re.M)[0])
    return scores, scores < np.sort(scores)[-kept]


def row(*cells: object) -> None:
    print("|", *(f"{cell} |" for cell in cells), flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---|" + (len(cells) - 1) * "--:|")


def removed_shares(is_removed: np.ndarray, labels: Sequence[str]) -> list[str]:
    return [f"{100 * is_removed[np.array(labels) == kind].mean():.2f}%" for kind in COLUMNS]


def dropped_by_prepare(files: Sequence[Path]) -> dict[str, int]:
    rules_alone = "--pre-split", "--max-ratio", 0, "--max-length", 1_000_000
    run("attend", "prepare", "--train", *files, *rules_alone, "--out", "data", "--overwrite")
    return dict(json.loads(Path("data/manifest.json").read_text())["dropped"])


def measure_planted() -> None:
    header("Removed", *COLUMNS)
    for name, (pairs, labels) in spoiled_corpora().items():
        files = written(pairs, "spoiled")
        scores, is_removed = filtered(files)
        # filter applies prepare's rules to the same sample, and says which pairs they drop.
        if sum(dropped_by_prepare(files).values()) != (scores == RULED_OUT).sum():
            sys.exit("error: prepare and filter do not drop the same number of pairs by rules")
        row(f"{name}, `prepare`", *removed_shares(scores == RULED_OUT, labels))
        row(f"{name}, `filter`", *removed_shares(is_removed, labels))


def trained(
    files: Sequence[Path], name: str, minutes: float, *options: object, seed: int = 1
) -> Path:
    shutil.rmtree(name, ignore_errors=True)
    run("attend", "prepare", "--train", *files, *options, "--out", "data", "--overwrite")
    settings = f"train.minutes={minutes}", f"train.seed={seed}"
    run("attend", "train", "auto", "--data", "data", "--out", name, *settings)
    return Path(name)


def cross_entropies(model: Path, files: Sequence[Path]) -> np.ndarray:
    by_token = "--length-penalty", "power", "--alpha", 1
    rows = run("attend", "translate", model, "--input", files[0], "--score", files[1], *by_token)
    return np.array([-float(line.split("\t")[1]) for line in rows.stdout.split("\n")[:-1]])


def measure_dual() -> None:
    """After the same rules, and at the threshold that loses as many untouched pairs as filter."""
    header("Removed", *COLUMNS, "Seconds")
    for (name, (pairs, labels)), minutes in zip(spoiled_corpora().items(), (0.5, 2), strict=True):
        files = written(pairs, "spoiled")
        start = time.monotonic()
        scores, is_removed = filtered(files)
        row(
            f"{name}, `filter`",
            *removed_shares(is_removed, labels),
            f"{time.monotonic() - start:.1f}",
        )
        start = time.monotonic()
        forward, backward = (
            cross_entropies(trained(sides, "model", minutes), sides)
            for sides in (files, files[::-1])
        )
        dual = np.where(
            scores == RULED_OUT, np.inf, abs(forward - backward) + (forward + backward) / 2
        )
        is_untouched = np.array(labels) == "untouched"
        limit = np.sort(dual[is_untouched])[-is_removed[is_untouched].sum()]
        row(
            f"{name}, dual",
            *removed_shares(dual >= limit, labels),
            f"{time.monotonic() - start:.0f}",
        )


def measure_quality() -> None:
    pairs, labels = spoiled_corpora()["Multi30k"]
    spoiled = written(pairs, "spoiled")
    filtered(spoiled)
    untouched = [pair for pair, label in zip(pairs, labels, strict=True) if label == "untouched"]
    valid = [corpus_folder("multi30k") / f"val.{language}.gz" for language in ("en", "de")]
    texts: dict[str, tuple[list[Path], list[str]]] = {
        "All, with `--keep-noise`": (spoiled, ["--keep-noise"]),
        "After `prepare`'s rules": (spoiled, []),
        "After `filter`": ([Path("kept.source"), Path("kept.target")], []),
        "The untouched pairs alone": (written(untouched, "untouched"), []),
    }
    scores: dict[str, list[float]] = {name: [] for name in texts}
    for seed in 1, 2, 3:
        for name, (files, options) in texts.items():
            model = trained(files, "model", 0.6, "--valid", *valid, *options, seed=seed)
            scores[name].append(bleu_of_model(model, valid[0], valid[1], Path("output")))
    header("Training pairs", "Validation BLEU", "Seeds")
    for name, bleus in scores.items():
        row(name, f"{statistics.mean(bleus):.2f}", ", ".join(f"{bleu:.2f}" for bleu in bleus))


def measure_clean() -> None:
    header("Corpus", "Pairs", *RULES, "By the rules", "By `filter`")
    for name, pairs in {
        "Multi30k": pairs_of("multi30k", "en", "de"),
        "Upper Sorbian": pairs_of("sorbian", "hsb", "de"),
        "Kyoto": pairs_of("kyoto", "ja", "en"),
        "Software help": pairs_of("markup", "en", "fr", "dev"),
        "Europarl": pairs_of("europarl-500k", "en", "fr"),
    }.items():
        files = written(pairs, "clean")
        by_reason = dropped_by_prepare(files)
        dropped = [by_reason[rule] for rule in RULES]
        shares = sum(dropped) / len(pairs), filtered(files)[1].mean()
        row(name, f"{len(pairs):,}", *dropped, *(f"{100 * share:.2f}%" for share in shares))


def area_under_curve(good: np.ndarray, bad: np.ndarray) -> float:
    """The chance that a good pair scores above a bad one. A tie counts half."""
    return float((np.sign(good[:, None] - bad).mean() + 1) / 2)


def measure_labels() -> None:
    rows = [line.split("\t") for line in lines_of("paracrawl-labels", "en-fr.tsv")]
    files = written([(cells[0], cells[1]) for cells in rows], "crawl")
    labels = np.array([cells[2] for cells in rows])
    model = trained(written(pairs_of("europarl-500k", "en", "fr"), "europarl"), "model", 5)
    header("Scores", "AUC")
    for name, scores in {
        "Bicleaner's": np.array([float(cells[3]) for cells in rows]),
        "`translate --score`": -cross_entropies(model, files),
        "`filter`": filtered(files)[0],
        "`filter --model`": filtered(files, "--model", model)[0],
    }.items():
        good, bad = (scores[np.isin(labels, kinds)] for kinds in (["V", "F"], ["A", "L"]))
        row(name, f"{area_under_curve(good, bad):.3f}")


def opusfilter_config(files: Sequence[Path], with_languages: bool) -> dict[str, object]:
    filters: list[dict[str, object]] = [
        {"LengthFilter": {"min_length": 1, "max_length": 150}},
        {"LengthRatioFilter": {"threshold": 2}},
        {"AlphabetRatioFilter": {"threshold": 0.5}},
        {"NonZeroNumeralsFilter": {}},
        {"TerminalPunctuationFilter": {}},
    ]
    if with_languages:
        filters.append({"LangidFilter": {"languages": ["en", "fr"]}})
    step = {
        "inputs": list(map(str, files)),
        "outputs": ["peer.source", "peer.target"],
        "filters": filters,
    }
    return {
        "common": {"default_n_jobs": WORKERS},
        "steps": [{"type": "filter", "parameters": step}],
    }


def measure_speed() -> None:
    if not install_environment("opusfilter", pip_dependencies=True):
        sys.exit("error: env/opusfilter.yml would not install")
    pairs = pairs_of("europarl-500k", "en", "fr")
    files = written(pairs, "europarl")
    commands: dict[str, list[object]] = {
        "`filter`": ["attend", "filter", *files, "--output", "a", "b"]
    }
    for name, with_languages in ("OpusFilter", True), ("OpusFilter, without language id", False):
        config = Path(f"opusfilter-{with_languages}.yaml")
        config.write_text(json.dumps(opusfilter_config(files, with_languages)))
        commands[name] = [ENVS / "opusfilter/bin/opusfilter", "--overwrite", config]
    header("Command", "Seconds", "Pairs a second")
    for name, command in commands.items():
        start = time.monotonic()
        run(*command, env={"OMP_NUM_THREADS": "1"} if "Opus" in name else None)
        seconds = time.monotonic() - start
        row(name, f"{seconds:.1f}", f"{len(pairs) / seconds:,.0f}")


PARTS = {
    "planted": measure_planted,
    "dual": measure_dual,
    "quality": measure_quality,
    "clean": measure_clean,
    "labels": measure_labels,
    "speed": measure_speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    for part in options.parts:
        PARTS[part]()


if __name__ == "__main__":
    main()

"""Validation BLEU against seconds of training, on Multi30k English-German: tiny-fast, tiny, and
fairseq with pre-norm and a decaying rate. All in fp32, with a worker a core.

./run exec python bench/time_to_score.py FOLDER [--seeds 3]

Draws FOLDER/time-to-score.png. Checkpoints are scored after their run, with a beam of 4. Finished
runs are kept in FOLDER/curves.json, and the same command again does the rest.
"""

import argparse
import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import ENVS, ROOT, corpus_folder, install_environment, run
from scored_runs import bleu_of_model, train
from trainers import fairseq_curve
from trainers.task import Task

Curve = list[tuple[float, float]]  # seconds and BLEU


def validation_text() -> tuple[Path, Path]:
    return corpus_folder("multi30k") / "val.en.gz", corpus_folder("multi30k") / "val.de.gz"


def attend_curve(recipe: str, seed: int, data: Path, folder: Path) -> Curve:
    """It ends at the whole command's time, with the model that the recipe calls for."""
    saving = "checkpoint.every_epochs=1", "checkpoint.keep=0"
    timed = train(recipe, data, folder / f"{recipe}-{seed}", f"train.seed={seed}", *saving)
    models = {timed.seconds_until(path / "manifest.json"): path for path in timed.checkpoints[:-1]}
    models[timed.seconds] = timed.average_of_last(3) if recipe == "tiny" else timed.folder
    return [
        (seconds, bleu_of_model(model, *validation_text(), folder / "output"))
        for seconds, model in models.items()
    ]


def print_table(curves: dict[str, list[Curve]]) -> None:
    print("| Recipe | Seconds | Of fairseq's | BLEU | Of each seed |\n|---|--:|--:|--:|---|")
    for name, runs in curves.items():
        seconds, scores = zip(*(curve[-1] for curve in runs), strict=True)
        share = statistics.mean(seconds) / curves["fairseq"][0][-1][0]
        print(
            f"| {name} | {statistics.mean(seconds):.0f} | {share:.2f} |",
            f"{statistics.mean(scores):.2f} | {', '.join(f'{score:.2f}' for score in scores)} |",
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="of each of attend's recipes, or 0")
    options = parser.parse_args()
    folder = options.folder.resolve()
    task = Task("tiny", folder)
    task.prepare()

    runs: dict[str, list[Callable[[], Curve]]] = {
        recipe: [
            partial(attend_curve, recipe, seed, task.data, folder)
            for seed in range(1, options.seeds + 1)
        ]
        for recipe in ("tiny-fast", "tiny")
    }
    runs["fairseq"] = [partial(fairseq_curve.curve, task, *validation_text(), folder / "fairseq")]
    kept = folder / "curves.json"
    curves: dict[str, list[Curve]] = json.loads(kept.read_text()) if kept.exists() else {}
    for name, wanted in runs.items():
        for measure in wanted[len(curves.get(name, [])) :]:
            print(f"Training {name}", file=sys.stderr)
            curves.setdefault(name, []).append(measure())
            kept.write_text(json.dumps(curves))

    print_table(curves)
    if not install_environment("plot"):
        sys.exit(f"error: env/plot.yml would not install (see {ENVS / 'plot.log'})")
    python = ENVS / "plot" / "bin" / "python"
    run(python, ROOT / "bench" / "plot_curves.py", kept, folder / "time-to-score.png")


if __name__ == "__main__":
    main()

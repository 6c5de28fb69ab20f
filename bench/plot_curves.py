"""Draws the curves of time_to_score.py.

Runs in the environment of env/plot.yml: plot_curves.py CURVES.json PICTURE
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

LEAST_BLEU = 20


def main(curves: Path, picture: Path) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for index, (name, runs) in enumerate(json.loads(curves.read_text()).items()):
        for curve in runs:
            (line,) = axes.plot(*zip(*curve, strict=True), ".-", color=f"C{index}", linewidth=1)
            axes.plot(*curve[-1], "o", color=f"C{index}")
        line.set_label(name)
    axes.set(xlabel="Seconds of training", ylabel="Validation BLEU")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=LEAST_BLEU)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

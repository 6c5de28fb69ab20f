"""A whole run of fairseq on the tiny shape, and the validation BLEU of its checkpoints."""

import time
from pathlib import Path

from common import run
from scored_runs import bleu_of_text

from trainers import fairseq, translation
from trainers.processes import CORES, complete, peer_command, torch_workers
from trainers.task import Task, emptied, read_pieces, write_ids

UPDATES = 1550  # six epochs
UPDATE_TOKENS = 1800
CHECKPOINTS = 5

# The best Adam recipe that we found for attend's model, as far as fairseq can express it.
RECIPE = f"""
    --encoder-normalize-before --decoder-normalize-before --activation-fn gelu
    --lr 0.008 --lr-scheduler polynomial_decay --warmup-updates 200 --total-num-update {UPDATES}
    --clip-norm 1 --weight-decay 0.05 --max-update {UPDATES}
    --no-epoch-checkpoints --no-save-optimizer-state
    --save-interval-updates {UPDATES // CHECKPOINTS}
"""


def binarize_source(task: Task, source: Path, folder: Path) -> Path:
    prepared, data = folder / "prepared", emptied(folder / "source")
    as_both_sides = "--train", source, source, "--force"
    run("attend", "prepare", *as_both_sides, "--vocab", task.data, "--out", prepared)
    write_ids(prepared, "source", folder / "ids.source")
    fairseq.binarize_source(data, task.vocabulary_size, folder / "ids")
    return data


def translate(checkpoint: Path, data: Path, pieces: list[str], out: Path) -> None:
    command = peer_command(
        *(fairseq.BIN / "fairseq-generate", data, *fairseq.LANGUAGES, "--path", checkpoint),
        *(*translation.SEARCH.split(), *translation.TUNING.split(), "--batch-size", 128),
        TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1",  # its checkpoints hold their options
    )
    (output,) = complete([command], out.parent)
    out.write_text("".join(f"{line}\n" for line in translation.hypotheses_in(output, pieces)))


def curve(task: Task, source: Path, reference: Path, folder: Path) -> list[tuple[float, float]]:
    """Seconds since the command's start, and BLEU."""
    trainer = fairseq.Fairseq(task)
    trainer.set_up()
    data = binarize_source(task, source, emptied(folder))
    out = emptied(folder / "run")
    tokens = round(UPDATE_TOKENS / task.fill / CORES)
    words = *trainer.words(CORES, out), "--max-tokens", tokens, *RECIPE.split()
    start = time.time()
    complete(torch_workers(CORES, *words), out)
    points = []
    for checkpoint in out.glob("checkpoint_*_*.pt"):
        translate(checkpoint, data, read_pieces(task.data), folder / "output")
        bleu = bleu_of_text(folder / "output", reference)
        points.append((checkpoint.stat().st_mtime - start, bleu))
    return sorted(points)

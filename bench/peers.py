"""attend beside its peers, on the CPU cores that this process may use.

    ./run exec python bench/peers.py [tiny] [base] [student] [translate]

tiny       trains that shape on Multi30k English-German, with 8,000 pieces
base       trains the paper's base on Europarl English-German, with 32,000 pieces
student    trains the shape of Mozilla's tiny student as tiny is trained, beside Marian alone
translate  beam search over test_2016_flickr beside fairseq-generate, with the same weights

Each peer is installed from env/NAME.yml when it is first needed. All train in fp32 on the same
pieces, with tied embeddings, Adam, label smoothing 0.1, dropout 0.1 on embeddings and sub-layer
outputs, and about 3,500 target tokens an update. glibc keeps freed memory for the peers.

The first round tries one worker and one worker a core, and then gradient accumulation. In later
rounds the trainers take turns, each in its best layout. Speed is target tokens a second, with </s>
and without padding, by each trainer's own clock, after a warm-up and without compiling. It is the
median of the rounds; with one round, the slowest and fastest are single updates. Memory is the sum
of the peak resident sizes of a trainer's processes.
"""

import argparse
import dataclasses
import shutil
import sys
from pathlib import Path

from common import ROOT
from trainers.attend import Attend
from trainers.eole import Eole
from trainers.fairseq import Fairseq
from trainers.marian import Marian
from trainers.processes import Failure
from trainers.sockeye import Sockeye
from trainers.task import Task
from trainers.torch_loop import TorchLoop
from trainers.trainer import Trainer
from trainers.training import Plan, compare_training
from trainers.translation import compare_translation, trained_model

PEERS: dict[str, type[Trainer]] = {
    peer.name: peer for peer in (Fairseq, Eole, Sockeye, Marian, TorchLoop)
}
PLANS = {
    "tiny": Plan(rounds=3, warm_up=2, updates=8, accumulate=[2, 4]),
    "base": Plan(rounds=1, warm_up=1, updates=3, accumulate=[4]),
    "student": Plan(rounds=3, warm_up=2, updates=5, accumulate=[4]),
}
PARTS = [*PLANS, "translate"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", choices=PARTS, help="default: all")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="in training (default: all)")
    add("--rounds", type=positive, help="default: 3, and 1 on base")
    add("--warm-up", type=positive, help="updates (default: 2 on tiny, 1 on base)")
    add("--updates", type=positive, help="timed a round (default: 8 on tiny, 3 on base)")
    add("--accumulate", type=positive, nargs="*", help="to try (default: 2 4 on tiny, 4 on base)")
    add("--model", type=Path, help="a tiny checkpoint or average (default: train one, and keep it)")
    add("--sentences", type=positive, default=1000, help="to translate (default: %(default)s)")
    add(
        "--work",
        type=Path,
        default=ROOT / "build" / "peers",
        help="keeps prepared data, compiled code and logs (default: build/peers)",
    )
    options = parser.parse_args()
    if options.model and not (options.model / "model.h5").exists():
        parser.error(f"{options.model} has no model.h5: give a checkpoint or an averaged model")
    if not shutil.which("attend"):
        parser.error("attend is not on PATH: use ./run exec python bench/peers.py")
    return options


def train(task: Task, options: argparse.Namespace) -> None:
    given = {field.name: getattr(options, field.name) for field in dataclasses.fields(Plan)}
    changes = {name: value for name, value in given.items() if value is not None}
    task.prepare()
    peers = [Marian.name] if task.is_student else options.peers
    trainers = [Attend(task), *(PEERS[name](task) for name in peers)]
    compare_training(task, trainers, dataclasses.replace(PLANS[task.name], **changes))


def translate(work: Path, options: argparse.Namespace) -> None:
    model = options.model or trained_model(Task("tiny", work / "tiny"))
    try:
        compare_translation(model, options.sentences, options.rounds or 3, work / "translate")
    except Failure as failure:
        print(f"\n- The translation would not run: {failure}")


def main() -> None:
    options = parse_arguments()
    work = options.work.resolve()
    for part in options.parts or PARTS:
        if part == "translate":
            translate(work, options)
        else:
            train(Task(part, work / part), options)
        sys.stdout.flush()


if __name__ == "__main__":
    main()

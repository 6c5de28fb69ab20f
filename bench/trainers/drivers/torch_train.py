"""The model of bench/torch_peer.py in a CPU training loop, which goes on until it is stopped.

Compiled layers and loss with dynamic shapes, fused attention and fused Adam. Pairs of like length
share a batch, and all batches are padded before the clock starts.
"""

import argparse
import itertools
import random
from contextlib import nullcontext
from pathlib import Path

import torch
import torch._inductor.config
import torch.distributed as dist
from torch import Tensor
from torch._dynamo.utils import counters
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils.rnn import pad_sequence
from torch_peer import PADDING, Transformer, Update
from wmt_like import SHAPES

from trainers.drivers.clock import Clock

END = 0
Pair = tuple[list[int], list[int]]


def read(file: Path) -> list[list[int]]:
    return [[*map(int, line.split()), END] for line in file.read_text().splitlines()]


def by_length(pair: Pair) -> tuple[int, int]:
    """Source lengths go up and down by turns, so a batch across two target lengths pads little."""
    source, target = map(len, pair)
    return target, source if target % 2 else -source


def padded(sentences: tuple[list[int], ...]) -> Tensor:
    return pad_sequence([torch.tensor(ids) for ids in sentences], True, PADDING)


def make_batches(pairs: list[Pair], tokens: int) -> list[Update]:
    groups: list[list[Pair]] = [[]]
    held = 0
    for pair in sorted(pairs, key=by_length):
        if held >= tokens:
            groups.append([])
            held = 0
        groups[-1].append(pair)
        held += len(pair[1])
    random.Random(1).shuffle(groups)
    sides = (zip(*group, strict=True) for group in groups)
    return [Update(padded(s), padded(t), sum(map(len, t))) for s, t in sides]


def train(options: argparse.Namespace) -> None:
    dist.init_process_group("gloo")
    rank, workers = dist.get_rank(), dist.get_world_size()
    pairs = list(zip(read(options.source), read(options.target), strict=True))
    batches = itertools.cycle(make_batches(pairs, options.batch_tokens)[rank::workers])

    # Two sizes that happen to be equal in the first batch must not be compiled as one.
    torch.fx.experimental._config.use_duck_shape = False
    torch._dynamo.config.optimize_ddp = False  # layers are compiled one by one as it is
    torch._inductor.config.fallback_random = True  # MKL draws dropout masks faster
    model = Transformer(SHAPES[options.shape], options.vocabulary_size)
    if workers > 1:
        model = DistributedDataParallel(
            model, broadcast_buffers=False, gradient_as_bucket_view=True
        )
    optimizer = torch.optim.Adam(model.parameters(), 1e-5, (0.9, 0.98), 1e-9, fused=True)

    clock = Clock()
    while True:
        graphs = counters["stats"]["unique_graphs"]
        update = list(itertools.islice(batches, options.accumulate))
        tokens = sum(batch.target_tokens for batch in update)
        for batch in update:
            with model.no_sync() if workers > 1 and batch is not update[-1] else nullcontext():
                loss = model(batch.source, batch.target) / tokens
                loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if not loss.isfinite():
            raise SystemExit("the loss is not finite")

        compiled = torch.tensor(counters["stats"]["unique_graphs"] - graphs)
        dist.all_reduce(compiled)
        if compiled and graphs:  # the first update is warm-up anyway
            clock.restart()
        else:
            clock.report(tokens)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    for name in ("--vocabulary-size", "--batch-tokens", "--accumulate"):
        parser.add_argument(name, type=int, required=True)
    train(parser.parse_args())

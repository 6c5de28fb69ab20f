"""The peer of bench/gpu_speed.py: the paper's model as a PyTorch training loop at its fastest.

bf16 autocast, torch.compile, fused attention and fused Adam. PyTorch pads, so sentences of like
length share an update, and the batches wait ready on the device. Prints a line of JSON for each
batch size: seconds a step, real target tokens a second, peak memory.
"""

import argparse
import json
import math
import random
import time
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from wmt_like import SHAPES, VOCABULARY_SIZE, Shape, pair_lengths

PADDING = -100
# A layer is compiled anew for some kinds of shape. Past this limit it would run eagerly.
torch._dynamo.config.recompile_limit = 64


def attend(q: Tensor, k: Tensor, v: Tensor, heads: int, keys_seen: Tensor | None) -> Tensor:
    """Causal where no keys are named."""
    q, k, v = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (q, k, v))
    output = F.scaled_dot_product_attention(q, k, v, keys_seen, is_causal=keys_seen is None)
    return output.transpose(1, 2).flatten(2)


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape, in_decoder: bool) -> None:
        super().__init__()
        d = shape.d_model
        self.heads = shape.heads
        self.qkv, self.self_output = nn.Linear(d, 3 * d), nn.Linear(d, d)
        if in_decoder:
            self.q, self.kv, self.cross_output = (
                nn.Linear(d, d),
                nn.Linear(d, 2 * d),
                nn.Linear(d, d),
            )
        self.inner, self.outer = nn.Linear(d, shape.d_ff), nn.Linear(shape.d_ff, d)
        self.norms = nn.ModuleList(nn.LayerNorm(d) for _ in range(3 if in_decoder else 2))
        self.dropout = nn.Dropout(0.1)

    def forward(self, x: Tensor, source_seen: Tensor, memory: Tensor | None = None) -> Tensor:
        q, k, v = self.qkv(x).chunk(3, -1)
        context = attend(q, k, v, self.heads, source_seen if memory is None else None)
        x = self.norms[0](x + self.dropout(self.self_output(context)))
        if memory is not None:
            k, v = self.kv(memory).chunk(2, -1)
            context = attend(self.q(x), k, v, self.heads, source_seen)
            x = self.norms[1](x + self.dropout(self.cross_output(context)))
        return self.norms[-1](x + self.dropout(self.outer(self.inner(x).relu())))


def output_loss(x: Tensor, table: Tensor, target: Tensor) -> Tensor:
    logits = F.linear(x, table).flatten(0, 1)
    return F.cross_entropy(logits, target.flatten(), reduction="sum", label_smoothing=0.1)


class Transformer(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape, vocabulary_size: int = VOCABULARY_SIZE) -> None:
        super().__init__()
        d = shape.d_model
        self.table = nn.Parameter(torch.randn(vocabulary_size, d) / math.sqrt(d))
        angles = torch.arange(256).outer(10000 ** (-torch.arange(0, d, 2) / d))
        self.positions = nn.Buffer(torch.stack([angles.sin(), angles.cos()], -1).flatten(1))
        self.encoder = nn.ModuleList(Layer(shape, False) for _ in range(shape.layers))
        self.decoder = nn.ModuleList(Layer(shape, True) for _ in range(shape.layers))
        # A layer at a time: all layers of a kind share one compilation, which saves minutes.
        for layer in [*self.encoder, *self.decoder]:
            layer.compile(dynamic=True)
        self.output_loss = torch.compile(output_loss, dynamic=True)

    def embed(self, ids: Tensor) -> Tensor:
        words = F.embedding(ids.clamp_min(0), self.table) * math.sqrt(self.table.size(1))
        return F.dropout(words + self.positions[: ids.size(1)], 0.1)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        source_seen = (source != PADDING)[:, None, None, :]
        memory = self.embed(source)
        for layer in self.encoder:
            memory = layer(memory, source_seen)
        x = self.embed(target.roll(1, 1))
        for layer in self.decoder:
            x = layer(x, source_seen, memory)
        return self.output_loss(x, self.table, target)


@dataclass
class Update:
    source: Tensor
    target: Tensor
    target_tokens: int


def padded(lengths: list[int], device: str) -> Tensor:
    ids = torch.randint(VOCABULARY_SIZE, (len(lengths), max(lengths)))
    past_the_end = torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]
    return ids.masked_fill(past_the_end, PADDING).to(device)


def make_updates(tokens: int, count: int, device: str) -> list[Update]:
    generator = random.Random(1)
    pairs = sorted((pair_lengths(generator) for _ in range(100_000)), key=max)
    groups: list[list[tuple[int, int]]] = [[]]
    source_tokens = target_tokens = 0
    for source, target in pairs:
        if max(source_tokens + source, target_tokens + target) > tokens:
            groups.append([])
            source_tokens = target_tokens = 0
        groups[-1].append((source, target))
        source_tokens, target_tokens = source_tokens + source, target_tokens + target
    sides = [zip(*group, strict=True) for group in generator.choices(groups[:-1], k=count)]
    return [Update(padded(list(s), device), padded(list(t), device), sum(t)) for s, t in sides]


def measure(shape: Shape, sizes: list[int], steps: int, device: str) -> None:
    model = Transformer(shape).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 1e-5, (0.9, 0.98), 1e-9, fused=True)
    on_gpu = device == "cuda"
    for tokens in sizes:
        updates = make_updates(tokens, steps, device)
        for _ in "warm-up", "timed":
            if on_gpu:
                torch.cuda.reset_peak_memory_stats()
            start = time.perf_counter()
            for update in updates:
                with torch.autocast(device, torch.bfloat16, enabled=on_gpu):
                    loss = model(update.source, update.target) / update.target_tokens
                loss.backward()
                optimizer.step()
                optimizer.zero_grad()
            if not math.isfinite(loss.item()):  # which also waits for the GPU
                raise SystemExit("the peer's loss is not finite")
            seconds = time.perf_counter() - start
        result = {
            "tokens": tokens,
            "step_seconds": seconds / steps,
            "tokens_per_second": sum(update.target_tokens for update in updates) / seconds,
            "peak_memory_bytes": torch.cuda.max_memory_allocated() if on_gpu else None,
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("--tokens", type=int, nargs="+", required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--device", required=True)
    arguments = parser.parse_args()
    measure(SHAPES[arguments.shape], arguments.tokens, arguments.steps, arguments.device)

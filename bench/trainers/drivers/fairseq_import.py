"""Writes a post-norm attend model as a fairseq checkpoint that gives the same probabilities.

python -m trainers.drivers.fairseq_import MODEL FAIRSEQ_DATA CHECKPOINT
"""

import json
import math
import sys
from pathlib import Path

import h5py
import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from torch import Tensor

POSITIONS = 1024
FIRST_POSITION = 2  # fairseq counts from one past its padding id

# The parts of a fairseq name, and what attend calls them.
NAMES = {
    "self_attn_layer_norm": "self_attention.norm",
    "encoder_attn_layer_norm": "cross_attention.norm",
    "final_layer_norm": "feed_forward.norm",
    "self_attn": "self_attention",
    "encoder_attn": "cross_attention",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "output",
    "fc1": "feed_forward.inner",
    "fc2": "feed_forward.output",
}


def attend_name(name: str) -> str:
    return ".".join(NAMES.get(part, part) for part in name.split("."))


def sinusoids(width: int) -> Tensor:
    """The paper's. fairseq's own differ, so it is given these as a learned table."""
    positions = torch.arange(-FIRST_POSITION, POSITIONS, dtype=torch.float64)
    angles = positions.outer(10000 ** (-torch.arange(0, width, 2, dtype=torch.float64) / width))
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1).float()


def embeddings(table: Tensor) -> dict[str, Tensor]:
    width = table.size(1)
    # fairseq's decoder starts from </s>, and attend's from a zero vector.
    decoder_positions = sinusoids(width)
    decoder_positions[FIRST_POSITION] -= math.sqrt(width) * table[0]
    # <s> and <pad> take the rows of two unused bytes, and then come </s> and <unk>.
    table = torch.cat([table[[2, 3, 0, 1]], table[4:]])
    return {
        "encoder.embed_tokens.weight": table,
        "decoder.embed_tokens.weight": table,
        "decoder.output_projection.weight": table,
        "encoder.embed_positions.weight": sinusoids(width),
        "decoder.embed_positions.weight": decoder_positions,
    }


def main(folder: Path, data: Path, checkpoint: Path) -> None:
    shape = json.loads((folder / "manifest.json").read_text())["config"]["model"]
    words = [str(data), "--arch=transformer", "--share-all-embeddings"]
    words += ["--source-lang=source", "--target-lang=target"]
    for stack in ("encoder", "decoder"):
        words += [
            f"--{stack}-layers={shape[f'{stack}_layers']}",
            f"--{stack}-embed-dim={shape['d_model']}",
            f"--{stack}-ffn-embed-dim={shape['d_ff']}",
            f"--{stack}-attention-heads={shape['heads']}",
            f"--{stack}-learned-pos",
        ]
    arguments = options.parse_args_and_arch(options.get_training_parser(), words)
    config = convert_namespace_to_omegaconf(arguments)
    state = tasks.setup_task(config.task).build_model(config.model).state_dict()

    with h5py.File(folder / "model.h5") as weights:
        state |= embeddings(torch.from_numpy(weights["embedding.weight"][...]))
        for name in state:
            if ".layers." in name:
                state[name] = torch.from_numpy(weights[attend_name(name)][...])
    history = [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}}]
    extra = {"train_iterator": {"epoch": 1}}
    torch.save(
        {"args": arguments, "model": state, "optimizer_history": history, "extra_state": extra},
        checkpoint,
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

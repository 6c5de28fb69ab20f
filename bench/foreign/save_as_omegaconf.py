"""save_as_omegaconf.py CHECKPOINT: saves it again as fairseq holds it after loading.

That makes its options an OmegaConf object. It also gains the tables of sinusoids, which fairseq
drops when it meets them. Runs in fairseq's environment.
"""

import sys

import torch
from fairseq.checkpoint_utils import load_checkpoint_to_cpu, load_model_ensemble

file = sys.argv[1]
checkpoint = load_checkpoint_to_cpu(file)
(model,), _ = load_model_ensemble([file])
for stack in "encoder", "decoder":
    sinusoids = getattr(model, stack).embed_positions.weights
    checkpoint["model"][f"{stack}.embed_positions.weights"] = sinusoids
torch.save(checkpoint, file)

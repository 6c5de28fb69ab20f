"""make_old_fairseq.py IN OUT: a checkpoint with the names and the format of early fairseq."""

import sys

import torch

checkpoint = torch.load(sys.argv[1], weights_only=False)
checkpoint["args"] = checkpoint.pop("cfg")["model"]
checkpoint["extra_state"]["counts"] = torch.tensor([1, 2, 3])
tensors = checkpoint["model"]
tensors["decoder.embed_out"] = tensors.pop("decoder.output_projection.weight")
for name in list(tensors):
    if ".q_proj." in name:
        parts = [tensors.pop(name.replace(".q_", f".{part}_")) for part in "qkv"]
        tensors[name.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    norms = ["self_attn", *(["encoder_attn"] if name.startswith("decoder") else []), "final"]
    for number, norm in enumerate(norms):
        if f".{norm}_layer_norm." in name:
            tensors[name.replace(f"{norm}_layer_norm", f"layer_norms.{number}")] = tensors.pop(name)
torch.save(checkpoint, sys.argv[2], _use_new_zipfile_serialization=False)

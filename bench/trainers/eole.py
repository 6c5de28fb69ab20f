"""eole, the successor of OpenNMT-py. Its layers are pre-norm, which is the same work."""

import json
import re
from pathlib import Path

from trainers.processes import Command, peer_command
from trainers.task import peer_words
from trainers.trainer import Layout, Trainer, Update

MODEL = {
    "architecture": "transformer",
    "share_embeddings": True,
    "share_decoder_embeddings": True,
    "generator_bias": False,
    "add_qkvbias": True,
    "add_final_linear_bias": True,
    "add_ffnbias": True,
}

RECIPE = {
    "compute_dtype": "fp32",
    "dropout": [0.1],
    "attention_dropout": [0.0],
    "label_smoothing": 0.1,
    "param_init_method": "xavier_uniform",
    "optim": "adam",
    "adam_beta2": 0.98,
    "adam_eps": 1e-9,
    "learning_rate": 1e-5,
    "batch_type": "tokens",
    "normalization": "tokens",
}

TUNING = {
    "self_attn_backend": "pytorch",
    "max_grad_norm": 0,
    "log_attention_entropy": False,
    "num_workers": 0,
    "bucket_size": 32_768,  # all of the corpus is sorted by length at once
}


class Eole(Trainer):
    name = "eole"
    worker_counts = [1]  # more only on GPUs

    def prepare(self, data: Path) -> None:
        words = peer_words(self.task.vocabulary_size)
        (data / "words.txt").write_text("".join(f"{word}\t1\n" for word in words))

    def commands(self, layout: Layout, out: Path) -> list[Command]:
        shape, (source, target) = self.task.shape, self.task.texts
        sizes = {
            "layers": shape.layers,
            "hidden_size": shape.d_model,
            "transformer_ff": shape.d_ff,
            "heads": shape.heads,
            "embeddings": {
                "word_vec_size": shape.d_model,
                "position_encoding_type": "SinusoidalInterleaved",
            },
        }
        batches = {
            "batch_size": layout.batch_tokens(self.task.fill),
            "accum_count": [layout.accumulate],
        }
        config = {
            "data": {"corpus": {"path_src": source, "path_tgt": target}},
            "src_vocab": self.data / "words.txt",
            "share_vocab": True,
            "seed": 1,
            "report_every": 1,
            "model": MODEL | sizes,
            "training": {**RECIPE, **TUNING, **batches, "model_path": out / "model"},
        }
        driver = (self.python, "-m", "trainers.drivers.eole_train")
        return [peer_command(*driver, json.dumps(config, default=str))]

    def updates(self, outputs: list[str], layout: Layout, out: Path) -> list[Update]:
        # "bsz: source/target/sentences; source/target tok/s", in real tokens, for the mean batch.
        lines = re.findall(r"bsz: *\d+/ *(\d+)/ *\d+; *\d+/ *(\d+) tok/s", outputs[0])
        sizes_and_speeds = ((int(size) * layout.accumulate, int(speed)) for size, speed in lines)
        return [Update(tokens, tokens / speed) for tokens, speed in sizes_and_speeds]

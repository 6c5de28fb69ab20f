"""The recipe auto on two simulated cards: a timed plan, a sampled softmax and a tuned penalty."""

import pytest
from conftest import attend, prepare_part
from runs import column, last_step, status
from simulated import VERY_SMALL, simulate

pytestmark = pytest.mark.simulated


def test_a_timed_run_of_auto_follows_the_cpu(corpus, tmp_path):
    data = prepare_part(corpus, tmp_path / "text", 300, valid_pairs=100)
    on_gpus, on_cpu = tmp_path / "gpus", tmp_path / "cpu"
    settings = [
        *VERY_SMALL,
        "model.qk_norm=self",
        "model.dropout=0.1",
        "train.batch_tokens=200",
        "train.sampled_softmax=20",
        "train.subword_dropout=0",
        "train.consistency=0",
        "train.precision=fp32",
        "train.kernels=fused",
        "train.peak_lr=0.002",
        "train.warmup_steps=2",
        "train.minutes=0.4",
    ]
    cards = "--values", "--cards", 2
    command = "attend", "train", "auto", "--data", data, "--out", on_gpus
    log = simulate(*cards, *command, *settings).stderr
    assert "auto has chosen" in log and "fused kernels, CUDA graphs, NCCL" in log
    assert status(on_gpus)["state"] == "done" and last_step(on_gpus) >= 2

    attend("train", on_gpus / "config.yaml", "--data", data, "--out", on_cpu)
    assert column(on_gpus, "lr") == column(on_cpu, "lr")
    for name in "loss", "grad_norm":
        assert column(on_gpus, name)[:20] == pytest.approx(column(on_cpu, name)[:20], rel=1e-2)

    tuning = "train.valid_every=9999", "train.valid_beam=0"
    assert "with the length penalty" in simulate(*cards, *command, *tuning).stderr

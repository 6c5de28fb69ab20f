"""Distilling an SSRU student on two simulated cards, beside the CPU build."""

import pytest
from conftest import attend, first_lines, prepare_part
from runs import STUDENT, column
from simulated import simulate

pytestmark = pytest.mark.simulated


@pytest.mark.parametrize("card", ["h100", pytest.param("v100", marks=pytest.mark.thorough)])
def test_distilling_and_translating_follow_the_cpu(corpus, demo, tmp_path, card):
    data = prepare_part(corpus, tmp_path / "text", 12, 1, ("--vocab", demo[0] / "model"))
    settings = [one for one in STUDENT if not one.startswith(("train.device", "train.precision"))]
    settings += ["train.steps=4", "train.warmup_steps=1", "train.peak_lr=0.001", "train.noise=0"]
    settings += ["train.batch_tokens=100", "train.valid_beam=0", "train.kernels=fused"]
    settings += ["train.muon_iterations=5", "train.sampled_softmax=0", "train.precision=auto"]
    command = "distil", demo[0] / "model", "--data", data, "--beam", 1, *settings, "--out"
    cards = "--values", "--card", card, "--cards", 2
    log = simulate(*cards, "attend", *command, tmp_path / "gpus").stderr
    assert "fused kernels, CUDA graphs, NCCL" in log and "slow path" not in log
    attend(*command, tmp_path / "cpu")
    for name in "loss", "alignment", "grad_norm":
        expected = column(tmp_path / "cpu", name)
        assert column(tmp_path / "gpus", name) == pytest.approx(expected, rel=2e-2)

    (tmp_path / "source").write_bytes(first_lines(corpus / "test.en", 2))
    command = ["translate", tmp_path / "gpus", "--input", tmp_path / "source"]
    command += ["--precision", "fp32", "--max-length-extra", 2, "--beam", 2]
    assert simulate(*cards, "attend", *command).stdout == attend(*command).stdout

"""Noise, guided alignment, markup and a glossary on two simulated cards, beside the CPU build."""

import pytest
from conftest import attend, prepare_part
from robust.verbatim import keeps_tags
from runs import column
from simulated import VERY_SMALL, simulate

pytestmark = pytest.mark.simulated

LINES = ["the <b>old dog</b> sees %s.", "<p>a cat 😊 sleeps at <i>https://example.org/a</i></p>"]


@pytest.mark.parametrize("card", ["h100", pytest.param("v100", marks=pytest.mark.thorough)])
def test_training_and_translating_follow_the_cpu(corpus, tmp_path, card):
    data = prepare_part(corpus, tmp_path / "text", 300)
    settings = *VERY_SMALL, "train.steps=4", "train.noise=2", "train.guided_alignment=0.5"
    settings += ("train.warmup_steps=1", "train.peak_lr=0.001")
    training = "train", "tiny", "--data", data, *settings, "train.kernels=fused", "--out"
    cards = "--values", "--card", card, "--cards", 2
    log = simulate(*cards, "attend", *training, tmp_path / "gpus").stderr
    assert "fused kernels, CUDA graphs, NCCL" in log and "warning" not in log
    attend(*training, tmp_path / "cpu")
    for name in "loss", "alignment", "grad_norm":
        expected = column(tmp_path / "cpu", name)
        assert column(tmp_path / "gpus", name) == pytest.approx(expected, rel=2e-2)

    (tmp_path / "source").write_text("".join(f"{line}\n" for line in LINES))
    (tmp_path / "terms.tsv").write_text("dog\tHund\n")
    command = ["translate", tmp_path / "gpus", "--input", tmp_path / "source", "--plain-text"]
    command += ["--glossary", tmp_path / "terms.tsv", "--alignments", "--precision", "fp32"]
    command += ["--max-length-extra", 2, "--beam", 1]
    rows = simulate(*cards, "attend", *command, "--workers", 2).stdout
    assert rows == attend(*command).stdout
    outputs = [row.split("\t")[0] for row in rows.splitlines()]
    assert list(map(keeps_tags, LINES, outputs)) == [True, True]

"""train.sampled_softmax on several ranks, and across a resume."""

import pytest
from runs import column, metrics, train, weights_hash

SAMPLED = "train.sampled_softmax=20", "train.batch_tokens=200", "train.steps=10"


@pytest.mark.parametrize("sharded", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_one_and_three_ranks_give_the_same_gradients(data, tmp_path, sharded):
    settings = *SAMPLED, "model.output_bias=true", f"comm.shard_optimizer={sharded}"
    train(data, tmp_path / "one", *settings, "train.micro_batch_tokens=60")
    train(data, tmp_path / "three", *settings, ranks=3)
    for name in "grad_norm", "loss":
        expected = column(tmp_path / "one", name)
        assert column(tmp_path / "three", name) == pytest.approx(expected, rel=1e-4)


def test_validation_and_the_last_steps_use_the_whole_vocabulary(data, tmp_path):
    still = "train.peak_lr=0", "train.valid_every=5", "train.valid_beam=0"
    train(data, tmp_path / "sampled", *SAMPLED, *still, "train.full_softmax_share=0.3")
    train(data, tmp_path / "full", *SAMPLED, *still, "train.sampled_softmax=0")
    pairs = zip(
        column(tmp_path / "sampled", "loss"), column(tmp_path / "full", "loss"), strict=True
    )
    assert [sampled == full for sampled, full in pairs] == 7 * [False] + 3 * [True]
    assert metrics(tmp_path / "sampled", "valid") == metrics(tmp_path / "full", "valid")


@pytest.mark.slow
def test_a_resume_draws_the_same_pieces(data, tmp_path):
    settings = *SAMPLED, "train.full_softmax_share=0"
    train(data, tmp_path / "whole", *settings)
    train(data, tmp_path / "broken", *settings, "train.steps=4")
    train(data, tmp_path / "broken", *settings)
    assert weights_hash(tmp_path / "broken") == weights_hash(tmp_path / "whole")

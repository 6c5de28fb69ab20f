"""Mixed precision and the sharded optimizer. A CPU runs the same logic as a GPU, slowly."""

import pytest
from conftest import attend
from runs import (
    assert_same_training,
    column,
    fault,
    metrics,
    mpirun,
    resumes,
    status,
    train,
    validation_log_probabilities,
    weights_hash,
)

BF16 = "train.precision=bf16"
FP16 = "train.precision=fp16"
SHARDED = "comm.shard_optimizer=true"


@pytest.fixture(scope="module")
def fp32(data, tmp_path_factory):
    run = tmp_path_factory.mktemp("fp32")
    train(data, run, "train.steps=20", ranks=2)
    return run


def assert_near_but_not_equal(run, fp32):
    assert column(run, "loss") == pytest.approx(column(fp32, "loss"), rel=3e-3)
    assert column(run, "grad_norm") == pytest.approx(column(fp32, "grad_norm"), rel=3e-2)
    assert column(run, "loss") != column(fp32, "loss")


@pytest.mark.parametrize(
    "settings",
    [
        [BF16],
        pytest.param([BF16, "train.kernels=reference"], marks=pytest.mark.slow),
        pytest.param(["comm.wire=bf16"], marks=pytest.mark.slow),
        [BF16, "comm.wire=bf16", SHARDED],
        [FP16, SHARDED],
    ],
)
def test_mixed_precision_follows_fp32(data, fp32, tmp_path, settings):
    log = train(data, tmp_path, "train.steps=20", *settings, ranks=2).stderr
    kernels = "reference" if "train.kernels=reference" in settings else "fused"
    precision = "bf16" if BF16 in settings else "fp16" if FP16 in settings else "fp32"
    assert f"{precision}, {kernels} kernels" in log
    assert_near_but_not_equal(tmp_path, fp32)


@pytest.mark.slow
def test_a_checkpoint_resumes_in_any_precision(data, fp32, tmp_path):
    for steps, precision in (7, "fp32"), (11, "fp16"), (14, "bf16"), (20, "fp32"):
        train(data, tmp_path, f"train.steps={steps}", f"train.precision={precision}", ranks=2)
    assert (tmp_path / "train.log").read_text().count("the run goes on in fp16") == 1
    assert resumes(tmp_path) == [7, 11, 14]
    assert column(tmp_path, "loss")[:7] == column(fp32, "loss")[:7]
    assert column(tmp_path, "loss")[7] != column(fp32, "loss")[7]
    assert_near_but_not_equal(tmp_path, fp32)


@pytest.mark.slow
@pytest.mark.parametrize("precision", [BF16, FP16])
def test_a_mixed_precision_run_resumes_to_the_same_bits(data, tmp_path, precision):
    for run, steps in ("whole", 6), ("broken", 3), ("broken", 6):
        train(data, tmp_path / run, f"train.steps={steps}", precision, SHARDED, ranks=2)
    assert resumes(tmp_path / "broken") == [3]
    assert weights_hash(tmp_path / "broken") == weights_hash(tmp_path / "whole")


def test_validation_in_bf16_is_near_what_fp32_scores(data, tmp_path):
    train(data, tmp_path, "train.steps=6", BF16, "train.valid_every=6")
    tokens = validation_log_probabilities(tmp_path, data)
    (valid,) = metrics(tmp_path, "valid")
    assert 1e-6 < abs(valid["nll"] + sum(tokens) / len(tokens)) < 5e-3


@pytest.mark.slow
def test_a_checkpoint_resumes_sharded_or_not(data, fp32, tmp_path):
    for steps, settings, ranks in (6, [SHARDED], 3), (13, [], 2), (20, [SHARDED], 2):
        train(data, tmp_path, f"train.steps={steps}", *settings, ranks=ranks)
    assert resumes(tmp_path) == [6, 13]
    assert_same_training(tmp_path, fp32)


@pytest.mark.thorough
@pytest.mark.slow
def test_a_sharded_checkpoint_resumes_on_any_number_of_ranks(data, fp32, tmp_path):
    for steps, ranks in (4, 4), (8, 3), (12, 1), (16, 2), (20, 5):
        train(data, tmp_path, f"train.steps={steps}", SHARDED, ranks=ranks)
    assert resumes(tmp_path) == [4, 8, 12, 16]
    assert_same_training(tmp_path, fp32)


def test_non_finite_steps_are_skipped_and_logged_until_the_run_gives_up(data, tmp_path):
    explosive = ["train.peak_lr=10", "train.warmup_steps=1", "train.adam_beta2=0", "model.norm=pre"]
    result = train(data, tmp_path, "train.steps=300", *explosive, ranks=2, status=1)
    assert "all ranks skip this step" in (tmp_path / "train.log").read_text()
    assert result.stderr.count("training has diverged") == 1
    assert status(tmp_path)["state"] == "failed"


@pytest.mark.slow
def test_overflows_lower_the_loss_scale_and_are_no_divergence(data, tmp_path):
    """Twenty skipped steps in a row would end a run in fp32. The scale can halve 16 times."""
    train(data, tmp_path, "train.steps=2", FP16, ranks=2, env=fault("nan", 1, first=2))
    overflows = fault("nan", 1, last=20)
    log = train(data, tmp_path, "train.steps=24", FP16, ranks=2, env=overflows).stderr
    assert column(tmp_path, "loss_scale") == [2.0 ** max(10 - step, -6) for step in range(24)]
    norms = column(tmp_path, "grad_norm")
    assert norms[1:22] == [None] * 21 and norms[22] > 0
    assert "lower the loss scale to 128" in log
    assert log.count("is not finite") == 6  # steps 17 to 22, after which it can fall no further


def test_doctor_prints_each_check():
    report = attend("doctor", "tiny", "train.device=cpu", prefix=mpirun(2)).stdout
    passed = [line.split()[0] for line in report.splitlines() if line.split()[1:2] == ["ok"]]
    assert {"embed", "add_norm", "bias_activation", "attention", "output_loss", "adam"} <= set(
        passed
    )

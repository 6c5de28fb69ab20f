"""What `attend bench` and the log say about speed, and that tuning changes no learning."""

import json

import pytest
from conftest import ROOT, attend
from runs import SMALL, column, metrics, train

FIXTURES = ROOT / "tests" / "fixtures"


def bench(*arguments, **options):
    return json.loads(attend("bench", "tiny", *SMALL, *arguments, "--json", **options).stdout)


@pytest.mark.parametrize("ranks", [1, 2])
def test_bench_accounts_for_the_whole_step(tmp_path, ranks):
    result = bench("--workers", ranks, "--vocab-size", 300, env={"TMPDIR": str(tmp_path)})
    assert result["setup"].startswith(f"{ranks} rank(s)") and 400 < result["target_tokens"] <= 600
    phases, ops = result["phase_seconds"], result["op_seconds"]
    # "other" is what the named parts leave, so it turns negative if a moment is counted twice.
    assert phases.pop("other") >= 0 and ops.pop("other") >= 0
    computing = {"forward and backward", "optimizer"}
    assert phases.keys() == computing | {"waiting for data", "waiting for ranks"}
    assert ops.keys() == {
        *("matrix products", "projection biases", "bias and activation", "add and norm"),
        *("embedding", "attention", "loss", "Adam"),
    }
    assert min(ops.values()) > 0
    # Ops and phases have clocks of their own, and each op runs inside one of these phases.
    assert sum(ops.values()) < sum(phases[name] for name in computing)
    assert not list(tmp_path.glob("*attend*"))


def test_bench_times_the_steps_that_training_takes(data, tmp_path):
    result = bench("--data", data, "--warm-up", 0, "--steps", 1)
    train(data, tmp_path / "run", "train.steps=1")
    (step,) = metrics(tmp_path / "run")
    tokens = result["tokens_per_second"] * result["step_seconds"]
    assert tokens == pytest.approx(step["target_tokens"])
    assert 0 < result["product_share"] < 1
    assert 0 < step["data_wait_share"] + step["rank_wait_share"] < 1


def test_bench_refuses_bad_requests(data):
    assert "excludes" in attend("bench", "tiny", "--data", data, "--vocab-size", 9, status=2).stderr
    short = "model.positions=learned", "model.max_positions=4"
    assert "max_positions" in attend("bench", "tiny", "--data", data, *short, status=2).stderr


def test_the_stored_loss_curve_is_still_learned(tmp_path):
    """The curve is that of LibTorch's GEMMs and the reference ops, before any tuning."""
    curve = json.loads((FIXTURES / "loss_curve.json").read_text())
    data, run = FIXTURES / "v1" / "data", tmp_path / "run"
    attend("train", "tiny", "--data", data, "--out", run, *curve["settings"])
    assert curve["loss"][-1] < 0.8 * curve["loss"][0]
    # Rounding grows: the reference itself ends 0.025 away if its micro-batches are cut otherwise.
    assert column(run, "loss")[:30] == pytest.approx(curve["loss"][:30], abs=2e-3)
    assert column(run, "loss") == pytest.approx(curve["loss"], abs=0.06)
    assert column(run, "grad_norm")[:10] == pytest.approx(curve["grad_norm"][:10], rel=1e-3)

"""The CUDA builds at the paper's sizes, without values: rules, launches, syncs and memory."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, attend
from runs import checkpoint, column, status
from simulated import replayed_steps, reported_steps, simulate

pytestmark = pytest.mark.simulated
MOST_LAUNCHES = 340  # of a step with one micro-batch


@pytest.fixture(scope="module")
def wmt(tmp_path_factory):
    """Synthetic pairs of WMT14's lengths and vocabulary, and a few to validate on."""
    folder = tmp_path_factory.mktemp("wmt")
    script = (
        "import pathlib, sys, wmt_like; wmt_like.write_corpus(pathlib.Path(sys.argv[1]), 30000)"
    )
    subprocess.run([sys.executable, "-c", script, folder], cwd=ROOT / "bench", check=True)
    sides = [folder / "source", folder / "target"]
    few = [side.with_suffix(".few") for side in sides]
    for side, part in zip(sides, few, strict=True):
        part.write_text("".join(side.read_text().splitlines(keepends=True)[:300]))
    texts = "--train", *sides, "--valid", *few, "--keep-overlap"
    attend("prepare", *texts, "--vocab", folder, "--out", folder / "data")
    return folder / "data"


@pytest.fixture
def train(wmt, tmp_path):
    """Trains in tmp_path / name, where the report goes too. Returns that folder and the log."""

    def run(*options, recipe="base", settings=(), name="run", steps=8):
        folder = tmp_path / name
        command = ["attend", "train", recipe, "--data", wmt, "--out", folder]
        command += [f"train.steps={steps}", "train.warmup_steps=1", "train.log_every=1"]
        command += ["train.valid_beam=0", *settings]
        log = simulate(*options, "--report", folder, *command).stderr
        assert status(folder)["state"] == "done" and "self-check" not in log
        shutil.rmtree(folder / "checkpoints")  # gigabytes
        return folder, log

    return run


def most_launches(folder, rank=0):
    steps = replayed_steps(folder, rank)
    for step in steps:
        assert step["stream_syncs"] == 0 and step["event_syncs"] <= 1, step
        assert step["libtorch_kernels"] == 0, step
    return max(step["launches"] for step in steps)


def filler_share(folder, cards):
    """Of the rows that all ranks computed after the first step, those that held no token."""
    tokens = sum(column(folder, "source_tokens")[1:] + column(folder, "target_tokens")[1:])
    later = len(column(folder, "step")) - 1
    steps = [step for rank in range(cards) for step in reported_steps(folder, rank)[-later:]]
    return 1 - tokens / sum(step["embedded_rows"] for step in steps)


@pytest.mark.parametrize("cards", [1, 8])
def test_after_its_first_step_base_only_replays_short_graphs_with_little_filler(train, cards):
    folder, log = train("--cards", cards, steps=100, settings=["train.valid_every=0"])
    assert f"{cards} rank(s)" in log and "bf16, fused kernels, CUDA graphs" in log
    assert "warning" not in log  # of a slow path, or of the link
    for rank in range(cards):
        steps = reported_steps(folder, rank)[-99:]
        assert all(step["graphs_replayed"] and not step["graphs_recorded"] for step in steps)
        assert not any(step["gemms_with_16_bit_sums"] for step in steps)
        assert most_launches(folder, rank) <= MOST_LAUNCHES
    assert 0 < filler_share(folder, cards) < 0.06
    assert len(set(column(folder, "peak_memory_bytes")[1:])) == 1

    # An H100 has room for two blocks on each of 132 SMs, and beside peers NCCL needs 32 of those.
    last = steps[-1]
    norms = last["by_name"]["add_norm_backward_kernel<__nv_bfloat16, 8>"]
    assert (last["norm_backward_blocks"] / norms <= 264 - 32) == (cards > 1)


@pytest.mark.thorough
@pytest.mark.parametrize("cards", [1, 8])
def test_big_adds_only_buckets(train, cards):
    folder, log = train("--cards", cards, recipe="big")
    buckets = replayed_steps(folder)[-1]["collectives"]
    assert "warning" not in log and most_launches(folder) - buckets <= MOST_LAUNCHES


def test_dropout_and_the_optimizers_options_stay_on_the_fast_path(train):
    plain = most_launches(train(name="plain")[0])
    settings = ["train.clip_norm=1", "train.weight_decay=0.1", "train.moving_average=0.99"]
    settings += ["model.attention_dropout=0.1"]
    assert most_launches(train(name="attention", settings=settings)[0]) == plain

    # No GEMM's epilogue can draw dropout, so each of the 12 ReLUs moves to the kernel that does.
    folder, log = train(settings=[*settings, "model.activation_dropout=0.1"])
    assert "warning" not in log and most_launches(folder) == plain + 12
    names = replayed_steps(folder)[-1]["by_name"]
    assert names["bias_activation_forward_kernel<__nv_bfloat16, 8>"] == 12
    assert "GEMM with ReLU" not in names


@pytest.mark.parametrize("card, build", [("v100", 12), ("t4", 13)])
def test_older_cards_train_in_fp16_on_our_kernels(train, card, build):
    assert f"/cuda{build}/" in simulate("--card", card, "which", "attend").stdout
    folder, log = train("--card", card)
    assert "fp16, fused kernels, CUDA graphs" in log and "warning" not in log
    assert most_launches(folder) <= MOST_LAUNCHES
    step = replayed_steps(folder)[-1]
    assert step["by_name"]["add_norm_backward_kernel<__half, 8>"] >= 30
    assert step["gemms_with_16_bit_sums"] == 0


def test_an_old_driver_takes_the_build_for_cuda_12_and_loads_no_kernel_while_capturing(train):
    options = ["--card", "a100", "--driver", 535]
    assert "/cuda12/" in simulate(*options, "which", "attend").stdout
    folder, log = train(*options, steps=30, settings=["train.batch_tokens=4000"])
    assert "warning" not in log and most_launches(folder) <= MOST_LAUNCHES
    assert not any(step["graphs_recorded"] for step in reported_steps(folder)[-29:])


@pytest.mark.thorough
def test_11_gb_hold_a_whole_step_and_the_peak_is_the_steps_own(train):
    folder, log = train(
        "--memory", 11, steps=40, settings=["train.valid_every=30", "train.valid_beam=1"]
    )
    assert "warning" not in log
    steps = replayed_steps(folder)
    assert all(step["graphs_replayed"] == 1 for step in steps)  # one micro-batch
    held = steps[0]["peak_memory_bytes"] - 0.5e9  # less the context
    assert column(folder, "peak_memory_bytes")[20] == pytest.approx(held, rel=0.02)


@pytest.mark.parametrize(
    "options",
    [["--memory", 5.5], ["--fault", "no-memory-for-pool"], ["--fault", "no-memory-in-backward"]],
    ids=["eager", "for the pool", "while capturing"],
)
def test_ranks_go_on_after_an_out_of_memory(train, options):
    settings = ["train.batch_tokens=50000", "train.micro_batch_tokens=32768"]
    folder, log = train("--cards", 2, *options, settings=settings, steps=12)
    assert "out of memory at micro-batches" in log
    assert column(folder, "step") == list(range(1, 13))
    assert most_launches(folder) > MOST_LAUNCHES  # two micro-batches
    assert replayed_steps(folder)[-1]["peak_memory_bytes"] < 5.5e9  # and the old pool is gone


@pytest.mark.parametrize("library", ["libtorch", "cublas"])
def test_no_memory_for_a_librarys_kernel_is_an_out_of_memory_too(train, library):
    options = ["--cards", 2, "--fault", f"no-memory-in-{library}"]
    folder, log = train(*options, settings=["train.attention=library"])
    assert "out of memory at micro-batches" in log
    assert column(folder, "step") == list(range(1, 9))


def test_the_sharded_optimizer_scatters_and_gathers_and_connects_before_memory_is_cached(train):
    settings = ["comm.shard_optimizer=true", "comm.wire=bf16", "train.batch_tokens=100000"]
    folder, log = train("--cards", 2, "--memory", 8, settings=settings, steps=4)
    assert "warning" not in log
    launches = replayed_steps(folder)[-1]["by_name"]
    assert launches["ReduceScatter"] > 1 and launches["AllGather"] > 1
    assert not {"Reduce", "Broadcast"} & set(launches)


@pytest.mark.thorough
def test_a_sharded_save_needs_no_room_beside_the_graphs_and_validation_makes_some(train):
    def run(name, valid_every, *options):
        settings = ["comm.shard_optimizer=true", "train.micro_batch_tokens=12500"]
        settings.append(f"train.valid_every={valid_every}")
        return train("--cards", 2, *options, settings=settings, steps=4, name=name)

    roomy, _ = run("roomy", 0, "--memory", 5)  # a much larger card would take more logits at once
    step_gigabytes = replayed_steps(roomy)[-1]["peak_memory_bytes"] / 1e9
    for name, valid_every in ("saves", 0), ("validates", 3):
        _, log = run(name, valid_every, "--memory", step_gigabytes + 0.1)
        assert ("No memory is left beside the CUDA graphs" in log) == (name == "validates")
        assert "warning" not in log


def test_a_slow_link_is_warned_of():
    log = simulate(
        "--cards", 2, "--link", 1, "mpirun", "--oversubscribe", "-np", 2, "attend", "doctor"
    ).stderr
    assert "the link will hold training back" in log


@pytest.mark.thorough
def test_tf32_is_a_setting_and_fp32_says_that_it_is_slow(train):
    for precision in "fp32", "tf32":
        folder, log = train(settings=[f"train.precision={precision}"], name=precision, steps=4)
        step = replayed_steps(folder)[-1]
        assert step["tf32_gemms"] == (step["gemms"] if precision == "tf32" else 0)
        assert ("leave the tensor cores idle" in log) == (precision == "fp32")
        assert f"{precision}, fused kernels" in log


@pytest.mark.thorough
def test_translating_checks_itself_in_little_memory(wmt, tmp_path):
    run = tmp_path / "run"
    simulate(
        "attend",
        "train",
        "base",
        "--data",
        wmt,
        "--out",
        run,
        "train.steps=1",
        "train.valid_every=0",
    )
    (tmp_path / "input").write_text("w1 w2 w3\n")
    options = ["--report", tmp_path, "--step-at", "embed_forward_kernel"]
    simulate(*options, "attend", "translate", checkpoint(run, 1), "--input", tmp_path / "input")
    steps = json.loads((tmp_path / "rank-0.json").read_text())
    assert max(step["peak_memory_bytes"] for step in steps) < 1.1e9  # half of it the context

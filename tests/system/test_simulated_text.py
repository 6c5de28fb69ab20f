"""The CUDA build on real text, with values: a very small model beside the CPU build's."""

import gzip
import json
import shutil

import pytest
from conftest import attend, prepare_part
from runs import checkpoint, column, metrics, resumes, saved_steps
from simulated import VERY_SMALL, replayed_steps, reported_steps, simulate
from texts import lines_of, pairs_in, write_pairs

pytestmark = pytest.mark.simulated

SETTINGS = [
    *VERY_SMALL,
    "model.dropout=0.3",
    "model.attention_dropout=0.1",
    "model.activation_dropout=0.1",
    "train.warmup_steps=5",
    "train.peak_lr=0.01",
    "train.valid_every=10",
    "checkpoint.every_steps=5",
]
SHARDED = "comm.shard_optimizer=true"
VOCABULARY_SIZE = 600


@pytest.fixture(scope="module")
def text(request, tmp_path_factory):
    """Multi30k where it is at hand, else the demo's corpus: data/, and some lines of en and de."""
    folder = tmp_path_factory.mktemp("text")
    try:
        origin = request.getfixturevalue("real_data") / "multi30k"
        names = {"train": "train.{}.gz", "valid": "val.{}.gz"}
    except pytest.skip.Exception:
        origin = request.getfixturevalue("corpus")
        names = {"train": "train.{}", "valid": "valid.{}"}
    for language in "en", "de":
        file = origin / names["valid"].format(language)
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        (folder / language).write_bytes(b"".join(content.splitlines(keepends=True)[:8]))
    training = [origin / names["train"].format(language) for language in ("en", "de")]
    sides = ["--train", *training, "--valid", folder / "en", folder / "de"]
    attend("prepare", *sides, "--vocab-size", VOCABULARY_SIZE, "--out", folder / "data")
    return folder


def training(text, run, steps, *settings):
    folders = ["--data", text / "data", "--out", run]
    return ["train", "tiny", *folders, *SETTINGS, f"train.steps={steps}", *settings]


@pytest.fixture(scope="module")
def on_cpu(text):
    attend(*training(text, text / "cpu", 20))
    return text / "cpu"


def stored_loss_scale(run, step):
    return json.loads((checkpoint(run, step) / "manifest.json").read_text())["training"][
        "loss_scale"
    ]


def train_as_on_cpu(text, on_cpu, run, *options, settings=(), precision="bf16"):
    """Ten steps, and ten more after a resume. No fast path may be given up on the way."""
    for steps in 10, 20:
        command = ["attend", *training(text, run, steps, "train.kernels=fused", *settings)]
        report = run.with_suffix(".report")
        log = simulate("--values", "--cards", 2, "--report", report, *options, *command).stderr
        assert f"{precision}, fused kernels, CUDA graphs, NCCL" in log and "2 rank(s)" in log
        assert "warning" not in log
    assert "Resuming after step 10" in log
    assert column(run, "step") == list(range(1, 21))
    assert column(run, "loss") == pytest.approx(column(on_cpu, "loss"), rel=5e-3)
    assert column(run, "grad_norm") == pytest.approx(column(on_cpu, "grad_norm"), rel=5e-2)
    assert column(run, "loss")[-1] < 0.85 * column(run, "loss")[0]
    assert saved_steps(run) == [5, 10, 15, 20]
    found, expected = ([line["nll"] for line in metrics(one, "valid")] for one in (run, on_cpu))
    assert len(found) == 2 and found == pytest.approx(expected, rel=5e-3)


@pytest.fixture(scope="module")
def on_gpu(text, on_cpu):
    train_as_on_cpu(text, on_cpu, text / "gpu")
    return text / "gpu"


@pytest.fixture(scope="module")
def model(text, on_gpu):
    simulate("--values", "attend", "average", on_gpu, "--last", 2, "--out", text / "model")
    return text / "model"


def test_two_ranks_train_validate_save_and_resume_as_the_cpu_build_does(on_gpu):
    for rank in 0, 1:
        steps = replayed_steps(on_gpu.with_suffix(".report"), rank)
        assert all(step["collectives"] > 2 for step in steps)


def test_two_v100s_do_the_whole_job_in_fp16_with_a_sharded_optimizer(text, on_cpu, tmp_path):
    run, v100 = tmp_path / "run", ("--card", "v100")
    train_as_on_cpu(text, on_cpu, run, *v100, settings=[SHARDED], precision="fp16")
    assert stored_loss_scale(run, 20) == {"scale": 1024, "steps_at_scale": 20}
    simulate(*v100, "attend", "average", run, "--last", 2, "--out", tmp_path / "model")
    found, expected = translate(text, tmp_path / "model", tmp_path, "--n-best", 1, card="v100")
    assert len(found) == 8
    assert [float(row[1]) for row in found] == pytest.approx(
        [float(row[1]) for row in expected], rel=5e-3
    )
    assert "top_tokens_kernel<__half, 8>" in reported_steps(tmp_path)[-1]["by_name"]


def test_an_overflow_on_one_rank_lowers_the_scale_on_all_and_the_run_goes_on(text, tmp_path):
    """A rank that kept its scale would add gradients of twice the size, which the norms show."""
    settings = SHARDED, "train.valid_every=0", "train.peak_lr=1e-7", "train.warmup_steps=1"
    attend(*training(text, tmp_path / "cpu", 6, *settings))
    run, options = tmp_path / "run", ("--values", "--card", "v100", "--cards", 2)
    log = simulate(
        *options, "--fault", "overflow", "attend", *training(text, run, 5, *settings)
    ).stderr
    assert "step 3: the gradient overflows fp16" in log and "warning" not in log
    assert stored_loss_scale(run, 5) == {"scale": 512, "steps_at_scale": 2}
    simulate(*options, "attend", *training(text, run, 6, *settings))
    assert column(run, "loss_scale") == [1024, 1024, 512, 512, 512, 512]
    expected = column(tmp_path / "cpu", "grad_norm")
    expected[2] = None
    assert column(run, "grad_norm") == pytest.approx(expected, rel=5e-3)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "fault, finding",
    [("frozen-key", "cuda_graphs failed"), ("attention-index", "attention failed")],
)
def test_a_planted_fault_fails_that_test(text, on_cpu, tmp_path, fault, finding):
    with pytest.raises(AssertionError, match=finding):
        train_as_on_cpu(text, on_cpu, tmp_path / "run", "--fault", fault)


def test_a_faulty_kernel_is_switched_off_and_the_run_stays_right(text, on_cpu, tmp_path):
    command = training(text, tmp_path, 3, "train.valid_every=0")
    log = simulate("--values", "--fault", "attention-index", "attend", *command).stderr
    assert "attention failed its self-check" in log and "but reference attention" in log
    assert column(tmp_path, "loss") == pytest.approx(column(on_cpu, "loss")[:3], rel=1e-3)


@pytest.mark.thorough
def test_a_t4_trains_in_fp32_as_the_cpu_build_does(text, tmp_path):
    settings = [
        "model.attention_dropout=0",
        "train.valid_every=0",
        "train.kernels=fused",
        "train.precision=fp32",
    ]
    attend(*training(text, tmp_path / "cpu", 5, *settings))
    command = ["attend", *training(text, tmp_path / "gpu", 5, *settings)]
    assert (
        "fp32, fused kernels, CUDA graphs" in simulate("--values", "--card", "t4", *command).stderr
    )
    for name in "loss", "grad_norm":
        assert column(tmp_path / "gpu", name) == pytest.approx(
            column(tmp_path / "cpu", name), rel=1e-4
        )


def test_a_gpus_run_goes_on_on_a_cpu(text, on_cpu, on_gpu, tmp_path):
    for name, origin in ("first", on_cpu), ("second", on_gpu):
        attend(*training(text, shutil.copytree(origin, tmp_path / name), 23))
    assert resumes(tmp_path / "second")[-1] == 20
    assert column(tmp_path / "second", "loss") == pytest.approx(
        column(tmp_path / "first", "loss"), rel=5e-3
    )


def translate(text, model, report, *flags, card="h100"):
    """The rows that the GPU prints, and those of the CPU."""
    command = ["translate", model, "--input", text / "en", *flags]
    options = ["--values", "--card", card, "--report", report, "--step-at", "embed_forward_kernel"]
    outputs = simulate(*options, "attend", *command).stdout, attend(*command).stdout
    return ([line.split("\t") for line in output.splitlines()] for output in outputs)


def assert_one_sync_a_token_and_no_logits_on_the_host(report):
    tokens = [step for step in reported_steps(report) if "cached_attention" in str(step["by_name"])]
    tokens = tokens[1:]  # the first is the self-check
    assert len(tokens) >= 3
    for step in tokens:
        assert step["stream_syncs"] + step["event_syncs"] == 1
        assert step["bytes_to_host"] < 4 * VOCABULARY_SIZE  # one row, for up to 32 hypotheses
    return tokens


def test_search_in_bf16_scores_as_on_a_cpu(text, model, tmp_path):
    found, expected = translate(text, model, tmp_path, "--n-best", 1)
    assert len(found) == 8
    assert [float(row[1]) for row in found] == pytest.approx(
        [float(row[1]) for row in expected], rel=2e-2
    )
    for step in assert_one_sync_a_token_and_no_logits_on_the_host(tmp_path):
        assert step["by_name"]["cached_attention_kernel<__nv_bfloat16, 8>"] == 2
        assert step["by_name"]["top_tokens_kernel<__nv_bfloat16, 8>"] == 1


# These draw the output out. For the demo's text it would be a full stop, with nothing to forbid.
@pytest.mark.parametrize(
    "search", [["--beam", 2, "--alpha", 3], ["--sample", "--top-k", 3, "--temperature", 5]]
)
def test_forbidden_tokens_are_avoided_as_on_a_cpu(text, model, tmp_path, search):
    flags = *search, "--precision", "fp32", "--max-length-extra", 5
    found, expected = translate(text, model, tmp_path, *flags, "--no-repeat-ngram", 1, "--no-unk")
    assert found == expected
    free = attend("translate", model, "--input", text / "en", *flags).stdout
    assert [row[0] for row in found] != free.splitlines()


@pytest.mark.parametrize(
    "flags", [["--n-best", 2], ["--sample", "--top-k", 5, "--n-best", 1], ["--score"]]
)
def test_decoding_in_fp32_gives_the_cpus_text(text, model, tmp_path, flags):
    given = [text / "de"] if flags == ["--score"] else []
    found, expected = translate(text, model, tmp_path, *flags, *given, "--precision", "fp32")
    assert len(found) >= 8 and [row[3] for row in found] == [row[3] for row in expected]
    assert [float(row[2]) for row in found] == pytest.approx(
        [float(row[2]) for row in expected], rel=1e-4
    )
    if given:  # one forward pass, after the self-check's calls
        decoding = [step for step in reported_steps(tmp_path) if "cached_attention" in str(step)]
        assert len(decoding) <= 1
    else:
        assert_one_sync_a_token_and_no_logits_on_the_host(tmp_path)


def test_two_cards_share_a_translation(text, model, tmp_path):
    command = (
        "translate",
        model,
        "--input",
        text / "en",
        "--precision",
        "fp32",
        "--batch-tokens",
        200,
    )
    simulate(
        "--values", "--cards", 2, "attend", *command, "--workers", 2, "--output", tmp_path / "out"
    )
    assert (tmp_path / "out").read_text() == attend(*command).stdout


def test_two_cards_filter_with_a_model_as_a_cpu_does(model, corpus, tmp_path):
    pairs = pairs_in(corpus / "train.en", corpus / "train.de")
    files = write_pairs(tmp_path, sorted(pairs, key=lambda pair: len(pair[0]))[:80])
    command = "filter", *files, "--model", model, "--precision", "fp32", "--force", "--scores"
    attend(*command, tmp_path / "cpu")
    simulate("--values", "--cards", 2, "attend", *command, tmp_path / "gpu", "--workers", 2)
    on_cpu, on_gpu = (list(map(float, lines_of(tmp_path / name))) for name in ("cpu", "gpu"))
    assert len(set(on_cpu)) > 50 and on_gpu == pytest.approx(on_cpu, abs=0.02)


@pytest.mark.parametrize(
    "settings",
    [
        ("train.freeze=embedding,encoder,*.cross_attention", "comm.shard_optimizer=true"),
        pytest.param(
            ("train.freeze=encoder", "model.tied_embeddings=none", "model.positions=fairseq"),
            marks=pytest.mark.thorough,
        ),
    ],
)
def test_frozen_and_untied_parts_train_as_on_a_cpu(text, tmp_path, settings):
    attend(*training(text, tmp_path / "cpu", 6, *settings))
    command = training(text, tmp_path / "gpu", 6, *settings, "train.kernels=fused")
    log = simulate("--values", "--cards", 2, "attend", *command).stderr
    assert "CUDA graphs, NCCL" in log and "graph is empty" not in log.lower()
    for name, tolerance in ("loss", 5e-3), ("grad_norm", 5e-2):
        assert column(tmp_path / "gpu", name) == pytest.approx(
            column(tmp_path / "cpu", name), rel=tolerance
        )


def test_subword_sampling_with_two_vocabularies_is_as_on_the_cpu(corpus, tmp_path):
    sizes = "--vocab-size", 400, "--target-vocab-size", 520
    prepare_part(corpus, tmp_path, 60, valid_pairs=4, vocabulary=sizes)
    settings = "train.subword_dropout=0.3", "train.batch_tokens=150", "train.precision=fp32"
    settings += "model.attention_dropout=0", "train.peak_lr=0.00001"
    cpu, gpu = tmp_path / "cpu", tmp_path / "gpu"
    attend(*training(tmp_path, cpu, 10, *settings))
    for gpus, steps in (4, 5), (1, 10):
        command = "attend", *training(tmp_path, gpu, steps, *settings)
        log = simulate("--values", "--cards", gpus, *command).stderr
        assert f"{gpus} rank(s)" in log and "CUDA graphs" in log
    assert resumes(gpu) == [5] and column(gpu, "target_tokens") == column(cpu, "target_tokens")
    assert column(gpu, "grad_norm") == pytest.approx(column(cpu, "grad_norm"), rel=1e-4)

    translate = "translate", cpu, "--input", tmp_path / "valid.en", "--prefix", "Heute", "--beam", 2
    short = "--max-length-ratio", 0, "--max-length-extra", 4, "--precision", "fp32"
    translated = simulate("--values", "attend", *translate, *short).stdout
    assert translated == attend(*translate, *short).stdout

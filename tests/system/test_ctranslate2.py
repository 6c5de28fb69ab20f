"""export --format ctranslate2, judged by the real CTranslate2."""

import json
import os
import subprocess

import pytest
from conftest import ROOT, attend, environment, first_lines, prepare_part
from runs import train

QUICK = "train.epochs=15", "train.warmup_steps=20", "train.peak_lr=0.01", "train.log_every=99"
ROTARY = "model.rotary=true", "model.positions=none", "model.qk_norm=self", "model.norm=pre"
# Any x86 CPU then multiplies 8-bit numbers as one without VNNI does, which clips large sums.
WITHOUT_VNNI = {"CT2_USE_MKL": "0", "ONEDNN_MAX_CPU_ISA": "AVX2"}


@pytest.fixture
def texts(corpus, tmp_path):
    for side, odd in ("en", "The ü cat ж 10⁶\n"), ("de", "Die Katze ж\n"):
        (tmp_path / side).write_bytes(first_lines(corpus / f"test.{side}", 40) + odd.encode())
    return tmp_path / "en", tmp_path / "de"


def verdict_on(model, texts, folder, *options):
    attend("export", model, "--out", folder, *options)
    judge = environment("ecosystem") / "bin" / "python", ROOT / "bench" / "judge_ctranslate2.py"
    verdict = subprocess.check_output([*judge, folder, *texts], env=os.environ | WITHOUT_VNNI)
    return json.loads(verdict)


def log_probabilities(model, texts):
    rows = attend("translate", model, "--input", texts[0], "--score", texts[1], "--by-token").stdout
    return [float(value) for row in rows.splitlines() for value in row.split("\t")[3].split()]


def flat(rows):
    return [value for row in rows for value in row]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pieces", "settings"),
    [
        ((), (*ROTARY, "model.activation=gelu", "model.d_k=12", "model.d_v=12")),
        (("--target-vocab-size", 400), ("model.positions=learned", "model.decoder_d_ff=24")),
        (
            (),
            (
                "model.activation=swish",
                "model.tied_embeddings=none",
                "model.output_bias=true",
                "model.start_token=0",
            ),
        ),
    ],
    ids=["rotary", "two-vocabularies", "untied"],
)
def test_ctranslate2_agrees_with_attend(corpus, texts, tmp_path, pieces, settings):
    data = prepare_part(corpus, tmp_path / "text", 300, vocabulary=("--vocab-size", 500, *pieces))
    run = tmp_path / "run"
    train(data, run, *QUICK, *settings)
    expected = log_probabilities(run, texts)
    verdict = verdict_on(run, texts, tmp_path / "fp32", "--format", "ctranslate2")
    assert flat(verdict["log_probabilities"]) == pytest.approx(expected, abs=1e-3)
    greedy = attend("translate", run, "--input", texts[0], "--beam", 1).stdout.splitlines()
    assert len(set(greedy)) > 5
    # Two tokens can tie to within rounding.
    assert sum(ours != theirs for ours, theirs in zip(greedy, verdict["greedy"], strict=True)) <= 1

    verdict = verdict_on(run, texts, tmp_path / "int8", "--int8")
    assert verdict["compute_type"].startswith("int8")
    assert sum(flat(verdict["log_probabilities"])) == pytest.approx(sum(expected), rel=0.01)
    sizes = [(tmp_path / name / "model.bin").stat().st_size for name in ("int8", "fp32")]
    assert sizes[0] < sizes[1] - 3 * 400 * 32


def test_the_default_format_is_one_that_can_run_the_model(data, tmp_path):
    train(data, tmp_path / "run", "train.steps=1", *ROTARY)
    attend("export", tmp_path / "run", "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "config.json").read_text())["add_source_eos"] is True
    export = "export", tmp_path / "run", "--out", tmp_path / "refused", "--format"
    assert "model.rotary" in attend(*export, "transformers", status=2).stderr
    assert "--int8" in attend(*export, "safetensors", "--int8", status=2).stderr


def test_what_it_cannot_express_is_refused_with_every_reason(data, tmp_path):
    beyond = "model.rotary=true", "model.qk_norm=true", "model.attention_window=3", "model.d_k=4"
    train(data, tmp_path / "run", "train.steps=1", *beyond)
    export = "export", tmp_path / "run", "--out", tmp_path / "out", "--format", "ctranslate2"
    message = attend(*export, status=2).stderr
    assert all(setting.split("=")[0] in message for setting in beyond)
    assert not (tmp_path / "out").exists()

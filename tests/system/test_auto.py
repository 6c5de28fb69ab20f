"""The recipe auto and --vocab-size auto, as commands. tests/train/auto_test.cpp has the rules."""

import re

import pytest
import yaml
from conftest import attend, prepare_part
from runs import inspect, last_step, status, weights_hash


def train_auto(data, run, *arguments, **options):
    return attend("train", "auto", "--data", data, "--out", run, *arguments, **options).stderr


def settings_of(run):
    return yaml.safe_load((run / "config.yaml").read_text())


def test_it_says_what_it_chose_and_its_config_repeats_the_run(data, tmp_path):
    run, again = tmp_path / "run", tmp_path / "again"
    log = train_auto(data, run, "train.epochs=2", "model.d_ff=72")
    assert "That will take about" in log and "model.d_ff=" not in log
    printed = re.findall(r"\b(model|train)\.(\w+)=([\d.]+)", log)
    stored = settings_of(run)
    assert len(printed) >= 10 and stored["model"]["d_ff"] == 72
    assert all(stored[section][key] == float(value) for section, key, value in printed)
    attend("train", run / "config.yaml", "--data", data, "--out", again)
    assert weights_hash(again) == weights_hash(run)


@pytest.mark.slow
def test_a_resume_on_other_hardware_chooses_nothing_anew(data, tmp_path):
    train_auto(data, tmp_path, "--workers", 3, "train.steps=3")
    before = settings_of(tmp_path)
    assert "has chosen" not in train_auto(data, tmp_path, "--workers", 1, "train.steps=5")
    before["train"]["steps"] = 5
    assert settings_of(tmp_path) == before and last_step(tmp_path) == 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("deploy", "vocabulary", "file"),
    [
        ("ctranslate2", ("--separate-vocabs",), "model.bin"),
        ("transformers", ("--separate-vocabs",), "model.safetensors"),
        ("marian", (), "model.npz"),
        ("ctranslate2", ("--pre-split",), "model.bin"),
    ],
)
def test_its_model_exports_to_what_deploy_names(corpus, tmp_path, deploy, vocabulary, file):
    data = prepare_part(corpus, tmp_path / "text", 20, vocabulary=vocabulary)
    train_auto(data, tmp_path / "run", f"train.deploy={deploy}", "--workers", 1)
    assert status(tmp_path / "run")["state"] == "done"
    attend("export", tmp_path / "run", "--out", tmp_path / "out")
    assert (tmp_path / "out" / file).exists()


def test_what_cannot_work_is_refused_before_training(data, tmp_path):
    assert "random weights" in train_auto(data, tmp_path / "run", "--init", tmp_path, status=2)
    folders = "--data", data, "--out", tmp_path / "run"
    refused = attend("train", "tiny-fast", *folders, "train.deploy=marian", status=2)
    assert "model.norm is pre" in refused.stderr and not (tmp_path / "run").exists()


def test_the_vocabulary_leaves_room_beside_a_large_script(tmp_path):
    characters = [chr(0x4E00 + i) for i in range(1500)]
    lines = ["".join(characters[(7 * i + j * j) % 1500] for j in range(12)) for i in range(600)]
    (tmp_path / "zh").write_text("".join(f"{line}\n" for line in lines))
    (tmp_path / "en").write_text("".join(f"line number {i} of the text\n" for i in range(600)))
    prepare = "prepare", "--train", tmp_path / "zh", tmp_path / "en", "--out", tmp_path / "data"
    assert "neither auto nor" in attend(*prepare, "--vocab-size", "many", status=2).stderr
    assert "starve" not in attend(*prepare, "--vocab-size", "auto").stderr
    assert inspect(tmp_path / "data")["vocabulary"]["size"] > 3 * 1400


@pytest.mark.slow
def test_the_vocabulary_grows_with_the_text(corpus, tmp_path):
    def size_asked_for(copies):
        sides = [corpus / f"train.{side}" for side in ("en", "de")]
        log = attend("prepare", *copies * ("--train", *sides), "--out", tmp_path / str(copies))
        return int(re.search(r"Learning (\d+) pieces", log.stderr)[1])

    assert size_asked_for(8) / size_asked_for(1) == pytest.approx(8**0.3, rel=0.15)

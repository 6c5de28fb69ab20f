"""train.tune_length_penalty."""

import json

import pytest
import yaml
from conftest import attend, prepare_part
from runs import checkpoint, saved_steps, train

QUICK = "train.epochs=10", "train.warmup_steps=20", "train.peak_lr=0.01", "train.valid_every=999"
ALPHAS = 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0

pytestmark = pytest.mark.slow


def tuned_alpha(run):
    manifest = checkpoint(run, saved_steps(run)[-1]) / "manifest.json"
    return json.loads(manifest.read_text()).get("tuned_alpha")


@pytest.fixture(scope="module")
def trained(corpus, tmp_path_factory):
    """Tuned on two ranks by a resume, as after a kill between the last save and the tuning."""
    folder = tmp_path_factory.mktemp("tuned")
    data = prepare_part(corpus, folder, 300, valid_pairs=100)
    train(data, folder / "run", *QUICK, "model.positions=marian")
    assert tuned_alpha(folder / "run") is None
    train(data, folder / "run", "train.tune_length_penalty=true", "train.valid_every=999", ranks=2)
    return folder


def translate(folder, *options):
    return attend("translate", folder / "run", "--input", folder / "valid.en", *options).stdout


def test_the_stored_alpha_is_the_best_and_is_the_default(trained):
    outputs = {
        alpha: translate(trained, "--length-penalty", "power", "--alpha", alpha) for alpha in ALPHAS
    }
    scoring = "score", trained / "valid.de", "--json"
    scores = {
        alpha: json.loads(attend(*scoring, stdin=text.encode()).stdout)["bleu"]
        for alpha, text in outputs.items()
    }
    alpha = tuned_alpha(trained / "run")
    assert scores[alpha] == max(scores.values()) > min(scores.values())
    assert translate(trained) == outputs[alpha]
    papers = translate(trained, "--length-penalty", "paper", "--alpha", 0.6)
    assert translate(trained, "--alpha", 0.6) == papers != outputs[alpha]


def test_a_timed_run_plans_for_it_and_the_papers_recipe_keeps_its_own(trained, tmp_path):
    for recipe in "auto", "tiny":
        folders = "--data", trained / "data", "--out", tmp_path / recipe
        attend("train", recipe, *folders, "train.minutes=0.05")
    assert tuned_alpha(tmp_path / "auto") in ALPHAS and tuned_alpha(tmp_path / "tiny") is None


@pytest.mark.parametrize(
    ("form", "file", "key"),
    [
        ("ctranslate2", "generation_config.json", "length_penalty"),
        ("transformers", "generation_config.json", "length_penalty"),
        ("marian-npz", "decoder.yml", "normalize"),
        ("safetensors", "attend.json", "tuned_alpha"),
    ],
)
def test_exports_hold_it(trained, tmp_path, form, file, key):
    attend("export", trained / "run", "--format", form, "--out", tmp_path / "out")
    assert yaml.safe_load((tmp_path / "out" / file).read_text())[key] == tuned_alpha(
        trained / "run"
    )

"""A resume has the run's own settings, but for what its command names or its file changed."""

import re
import shutil

import pytest
import yaml
from conftest import ROOT, attend
from runs import SMALL, saved_steps, train, weights_hash

pytestmark = pytest.mark.slow

# Each differs from the value in tiny. Those of OTHERS exclude one of the first.
CHANGES = {
    "model.dropout": 0.2,
    "model.attention_dropout": 0.1,
    "model.activation_dropout": 0.1,
    "model.max_positions": 500,
    "train.steps": 3,
    "train.patience": 7,
    "train.best_by": "chrf",
    "train.best_on": "mean",
    "train.divergence_ratio": 3,
    "train.batch_tokens": 500,
    "train.micro_batch_tokens": 300,
    "train.reweight_step": 50,
    "train.reweight_to": [2],
    "train.reweight_temperature": 2,
    "train.subword_dropout": 0.1,
    "train.subword_dropout_on": "source",
    "train.noise": 2,
    "noise.copies": 0.1,
    "noise.closing_marks": 0.1,
    "noise.typos": 0.1,
    "noise.lower_case": 0.1,
    "noise.title_case": 0.1,
    "noise.upper_case": 0.1,
    "noise.numbers": 0.1,
    "noise.addresses": 0.1,
    "noise.placeholders": 0.1,
    "noise.emoji": 0.1,
    "noise.tags": 0.1,
    "noise.hints": 0.1,
    "train.guided_alignment": 0.1,
    "train.warmup_steps": 7,
    "train.schedule": "cosine",
    "train.decay_share": 0.5,
    "train.cooldown_share": 0.1,
    "train.peak_lr": 0.001,
    "train.embedding_lr_scale": 2,
    "train.branch_init_scale": 0.5,
    "train.freeze": ["encoder"],
    "train.muon_momentum": 0.9,
    "train.muon_iterations": 3,
    "train.adam_beta1": 0.8,
    "train.adam_beta2": 0.9,
    "train.adam_epsilon": 0.001,
    "train.clip_norm": 2,
    "train.weight_decay": 0.1,
    "train.weight_decay_epochs": 1,
    "train.moving_average": 0.9,
    "train.label_smoothing": 0.2,
    "train.consistency": 1,
    "train.token_cutoff": 0.1,
    "train.sampled_softmax": 10,
    "train.full_softmax_share": 0.2,
    "train.tune_length_penalty": True,
    "train.deploy": "none",
    "train.shortlist": True,
    "train.cpu_workers": 2,
    "train.device": "cpu",
    "train.threads": 2,
    "train.precision": "fp32",
    "train.kernels": "reference",
    "train.attention": "attend",
    "train.cuda_graphs": False,
    "train.deterministic": True,
    "train.time_limit_minutes": 90,
    "train.log_every": 2,
    "train.valid_every": 9,
    "train.valid_beam": 2,
    "train.valid_tokenize": "intl",
    "train.valid_moving_average": True,
    "comm.backend": "mpi",
    "comm.timeout_seconds": 77,
    "comm.bucket_megabytes": 1,
    "comm.wire": "bf16",
    "comm.shard_optimizer": True,
    "checkpoint.every_steps": 2,
    "checkpoint.first_step": 1,
    "checkpoint.keep": 0,
    "checkpoint.keep_best": 2,
    "checkpoint.every_minutes": 5,
    "checkpoint.background": False,
}
OTHERS = {"train.epochs": 1, "train.lr_scale": 2, "checkpoint.every_epochs": 3}
OF_EXTENDED_BUILDS = "train.extra_transforms", "train.extra_losses"  # this one refuses any value
BECOMES_STEPS = "train.minutes"  # see test_timed.py
ONLY_AT_THE_START = {
    "train.seed": 5,
    "train.optimizer": "muon",
    "train.group_by_length": True,
    "train.corpus_weights": [2],
    "train.corpus_temperature": 2,
    "train.both_directions_epochs": 1,
}


def as_arguments(values):
    return [
        f"{key}={yaml.safe_dump(value, default_flow_style=True).splitlines()[0]}"
        for key, value in values.items()
    ]


def settings_in(file):
    sections = yaml.safe_load(file.read_text())
    del sections["format_version"]
    return {
        f"{name}.{key}": value for name, keys in sections.items() for key, value in keys.items()
    }


def resume(data, run, *arguments, config="tiny", **options):
    log = attend("train", config, "--data", data, "--out", run, *arguments, **options).stderr
    return settings_in(run / "config.yaml"), log


def test_these_tests_cover_every_key():
    keys = re.findall(r"^\| `(\w+\.\w+)`", (ROOT / "docs" / "configuration.md").read_text(), re.M)
    uncovered = set(keys) - {*CHANGES, *OTHERS, *ONLY_AT_THE_START, *OF_EXTENDED_BUILDS}
    uncovered.remove(BECOMES_STEPS)
    assert {key.split(".")[0] for key in uncovered} == {"model"}  # the shape


@pytest.mark.parametrize(
    ("at_start", "changes"), [({}, CHANGES), (ONLY_AT_THE_START, OTHERS)], ids=["most", "others"]
)
def test_a_bare_resume_keeps_every_setting(data, tmp_path, at_start, changes):
    train(data, tmp_path, "train.steps=1", *as_arguments(at_start))
    changed, _ = resume(data, tmp_path, *as_arguments(changes))
    assert {key: changed[key] for key in changes | at_start} == changes | at_start
    assert resume(data, tmp_path)[0] == changed

    last = saved_steps(tmp_path)[-1]
    longer, log = resume(data, tmp_path, f"train.steps={last + 1}")
    assert longer == changed | {"train.steps": last + 1, "train.epochs": 0}
    assert log.count(" -> ") <= 2 and saved_steps(tmp_path)[-1] == last + 1


def test_only_what_a_config_file_has_changed_counts(data, tmp_path):
    file, run = tmp_path / "my.yaml", tmp_path / "run"

    def after(text, *arguments, config=file):
        file.write_text("extends: tiny\n" + text)
        found, _ = resume(data, run, *arguments, config=config)
        return [found[key] for key in ("train.steps", "checkpoint.keep", "train.clip_norm")]

    own = "checkpoint.keep: 2\ntrain.clip_norm: 3\n"
    assert after(own + "train.steps: 1", *SMALL, "checkpoint.keep=0") == [1, 0, 3]
    assert after(own + "train.steps: 2") == [2, 0, 3]
    assert after("", config="tiny") == after("", config=run / "config.yaml") == [2, 0, 3]
    assert after("checkpoint.keep: 2\ntrain.steps: 2") == [2, 0, 0]
    assert after("checkpoint.keep: 4\ntrain.steps: 2") == [2, 4, 0]
    (other := tmp_path / "other.yaml").write_text("extends: tiny\ntrain.clip_norm: 5")
    assert after("", config=other) == [2, 4, 5]


def test_a_run_without_a_record_is_not_changed_by_its_file_in_silence(data, tmp_path):
    file, run = tmp_path / "my.yaml", tmp_path / "run"
    file.write_text("extends: tiny\ncheckpoint.keep: 2")
    resume(data, run, *SMALL, "train.steps=1", "checkpoint.keep=0", config=file)
    (run / "origin.json").unlink()
    assert "checkpoint.keep=0 as in the run" in resume(data, run, config=file, status=2)[1]
    for named in ["checkpoint.keep=0"], []:
        assert resume(data, run, *named, config=file)[0]["checkpoint.keep"] == 0


def test_a_run_that_has_no_checkpoint_yet_keeps_its_settings_and_its_init(data, tmp_path):
    train(data, tmp_path / "first", "train.steps=1")
    run, settings = tmp_path / "run", ("train.steps=1", "train.peak_lr=0")
    before, _ = resume(data, run, "--init", tmp_path / "first", *settings)
    shutil.rmtree(run / "checkpoints")
    assert resume(data, run)[0] == before
    assert weights_hash(run) == weights_hash(tmp_path / "first")


def test_a_setting_that_was_refused_does_not_stay(data, tmp_path):
    train(data, tmp_path, "train.steps=1")
    for mistake in "train.optimizer=muon", "train.threads=4096", "model.d_ff=7":
        resume(data, tmp_path, mistake, status=2)
    resume(data, tmp_path, "train.steps=2")
    assert saved_steps(tmp_path) == [1, 2]


def test_another_init_is_refused_and_the_same_or_none_goes_on(data, tmp_path):
    first, second, run = tmp_path / "first", tmp_path / "second", tmp_path / "run"
    train(data, first, "train.steps=1")
    train(data, second, "train.steps=1", "train.seed=2")
    resume(data, run, "--init", first, "train.steps=1", "train.peak_lr=0")
    expected = weights_hash(first)
    assert "is another model" in resume(data, run, "--init", second, status=2)[1]
    assert "from random weights" in resume(data, first, "--init", second, status=2)[1]

    resume(data, run, "--init", shutil.copytree(first, tmp_path / "copy"), "train.steps=2")
    train(data, first, "train.steps=2")
    resume(data, run, "--init", first, "train.steps=3")
    resume(data, run, "train.steps=4")
    assert weights_hash(run) == expected and saved_steps(run)[-1] == 4

    shutil.rmtree(first)
    second.rename(first)
    assert "is another model" in resume(data, run, "--init", first, status=2)[1]

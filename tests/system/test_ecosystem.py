"""Export and import, judged by the real transformers and CTranslate2."""

import json
import os
import random
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT, attend, environment, prepare_part
from runs import assert_same_training, column, fine_tune, stored_tensors, train, weights_hash

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def python():
    """Runs a script in the judges' own environment."""
    offline = {**os.environ, "HF_HUB_OFFLINE": "1"}
    program = environment("ecosystem") / "bin" / "python"
    return lambda *words: subprocess.check_output([program, *words], env=offline)


@pytest.fixture(scope="module")
def made(python, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    python(ROOT / "tests" / "system" / "make_marian.py", corpus, folder)
    return folder


@pytest.fixture
def assert_agree(python, corpus, tmp_path):
    def check(model, folder, tag="", peers=("transformers", "ctranslate2")):
        sources, targets = tmp_path / "sources", tmp_path / "targets"
        english, german = (
            (corpus / f"test.{side}").read_text().splitlines()[:39] for side in ("en", "de")
        )
        # Of the first two letters only the target's segmenter knows one, and no one the other.
        english += ["The ü cat ж >>nds<<", "10⁶ c\u00adats，\u00a0u\u0308 a\u200cb"]
        german += ["Die Katze ж", "1½ Kat\u00adzen？ la\u0308uft"]
        sources.write_text("".join(f"{tag}{line}\n" for line in english))
        targets.write_text("".join(f"{line}\n" for line in german))
        converted = [tmp_path / "converted"] if "ctranslate2" in peers else []
        verdict = json.loads(
            python(ROOT / "bench" / "judge.py", folder, sources, targets, *converted)
        )
        rows = attend(
            "translate", model, "--input", sources, "--score", targets, "--by-token"
        ).stdout
        for row, expected in zip(rows.splitlines(), verdict["log_probabilities"], strict=True):
            assert list(map(float, row.split("\t")[3].split())) == pytest.approx(expected, abs=1e-4)
        greedy = attend("translate", model, "--input", sources, "--beam", 1).stdout.splitlines()
        assert len(set(greedy)) > 5
        for peer in peers:
            differing = [
                pair for pair in zip(greedy, verdict[peer], strict=True) if len(set(pair)) > 1
            ]
            assert len(differing) <= 1  # two tokens can tie to within rounding

    return check


def test_a_trained_model_goes_out(demo, assert_agree, tmp_path):
    attend("export", demo[0] / "model", "--out", tmp_path / "exported")
    assert_agree(demo[0] / "model", tmp_path / "exported")


@pytest.mark.parametrize(
    ("pieces", "settings"),
    [
        (("--normalize", "nfkc"), ("model.norm=pre", "model.activation=gelu")),
        (("--vocab-type", "unigram"), ("model.positions=learned", "model.d_k=5", "model.d_v=6")),
    ],
)
def test_every_kind_of_model_that_a_recipe_makes_goes_out(
    corpus, assert_agree, tmp_path, pieces, settings
):
    data = prepare_part(corpus, tmp_path / "text", 300, vocabulary=("--vocab-size", 500, *pieces))
    quick = "train.epochs=15", "train.warmup_steps=20", "train.peak_lr=0.01", "train.log_every=99"
    train(data, tmp_path / "run", *quick, *settings)
    attend("export", tmp_path / "run", "--out", tmp_path / "exported")
    assert_agree(tmp_path / "run", tmp_path / "exported")


def test_a_model_with_two_vocabularies_and_two_widths_goes_out(corpus, assert_agree, tmp_path):
    sizes = "--vocab-size", 400, "--target-vocab-size", 500
    data = prepare_part(corpus, tmp_path / "text", 300, vocabulary=sizes)
    quick = "train.epochs=15", "train.warmup_steps=20", "train.peak_lr=0.01", "train.log_every=99"
    train(data, tmp_path / "run", *quick, "model.decoder_d_ff=24")
    attend("export", tmp_path / "run", "--out", tmp_path / "exported")
    assert_agree(tmp_path / "run", tmp_path / "exported", peers=("transformers",))


@pytest.mark.thorough
def test_a_model_with_a_marker_and_marians_sinusoids_goes_out(corpus, assert_agree, tmp_path):
    texts = "--train", corpus / "valid.en", corpus / "valid.de", "--tag", "<BT>"
    attend("prepare", *texts, "--vocab-size", 500, "--out", tmp_path / "data")
    quick = "train.steps=150", "train.warmup_steps=20", "train.peak_lr=0.01", "train.log_every=99"
    train(tmp_path / "data", tmp_path / "run", *quick, "model.positions=marian")
    attend("export", tmp_path / "run", "--out", tmp_path / "exported")
    assert_agree(tmp_path / "run", tmp_path / "exported", "<BT> ")


@pytest.mark.parametrize(
    ("name", "peers"),
    [
        ("published", ("transformers", "ctranslate2")),
        pytest.param("fine-tuned", ("transformers",), marks=pytest.mark.thorough),
    ],
)
def test_a_model_comes_in_and_goes_out_unchanged(made, assert_agree, tmp_path, name, peers):
    attend("import", made / name, "--out", tmp_path / "model")
    assert_agree(tmp_path / "model", made / name, ">>deu<< ", peers)
    export = "export", tmp_path / "model", "--out", tmp_path / "again"
    if "ctranslate2" in peers:
        attend(*export)
    else:
        assert "CTranslate2 would translate otherwise" in attend(*export, status=2).stderr
        attend(*export, "--force")
    before, after = stored_tensors(made / name), stored_tensors(tmp_path / "again")
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[key], after[key]) for key in before)


def test_added_tokens_are_cut_out_as_transformers_does(made, assert_agree, tmp_path):
    attend("import", made / "added", "--out", tmp_path / "model")
    attend("export", tmp_path / "model", "--out", tmp_path / "again")
    for folder in made / "added", tmp_path / "again":
        assert_agree(tmp_path / "model", folder, ">>deu<< <NAME>, ", ("transformers",))


@pytest.mark.parametrize(
    "names",
    [("published", "zipped", "unzipped", "parameters", "stray-head"), ("half", "half-zipped")],
)
def test_every_form_of_weights_gives_the_same_model(made, tmp_path, names):
    for name in names:
        attend("import", made / name, "--out", tmp_path / name)
    assert len({weights_hash(tmp_path / name) for name in names}) == 1


def test_an_early_checkpoint_of_fairseq_gives_the_same_model(python, tmp_path):
    folder = ROOT / "tests" / "fixtures" / "foreign" / "fairseq-untied"
    python(
        ROOT / "tests" / "system" / "make_old_fairseq.py",
        folder / "checkpoint_last.pt",
        tmp_path / "old.pt",
    )
    attend(
        "import",
        tmp_path / "old.pt",
        "--vocab",
        folder / "dict.en.txt",
        folder / "dict.de.txt",
        "--out",
        tmp_path / "old",
    )
    attend("import", folder / "checkpoint_last.pt", "--out", tmp_path / "new")
    assert weights_hash(tmp_path / "old") == weights_hash(tmp_path / "new")


@pytest.mark.thorough
def test_an_imported_model_is_fine_tuned_on_any_ranks(made, corpus, assert_agree, tmp_path):
    model = tmp_path / "model"
    attend("import", made / "published", "--out", model)
    data = prepare_part(corpus, tmp_path / "text", 600, vocabulary=("--vocab", model))
    fine_tune(model, data, tmp_path / "two", "train.steps=20", "comm.shard_optimizer=true", ranks=2)
    fine_tune(model, data, tmp_path / "one", "train.steps=20", "train.kernels=reference")
    assert_same_training(tmp_path / "two", tmp_path / "one")
    assert column(tmp_path / "one", "nll")[0] < 4.5  # a new model's is about 6
    attend("export", tmp_path / "two", "--out", tmp_path / "exported")
    assert_agree(tmp_path / "two", tmp_path / "exported", ">>nds<< ")
    biases = (
        stored_tensors(folder)["final_logits_bias"]
        for folder in (made / "published", tmp_path / "exported")
    )
    assert not np.array_equal(*biases)


@pytest.mark.parametrize("name", ["zipped", "unzipped"])
def test_a_damaged_pickle_is_refused(made, tmp_path, name):
    folder = shutil.copytree(made / name, tmp_path / "folder")
    content = (folder / "pytorch_model.bin").read_bytes()
    for size in 0, 3, 500, len(content) - 30, *random.Random(1).sample(range(len(content)), 3):
        (folder / "pytorch_model.bin").write_bytes(content[:size])
        refused = attend("import", folder, "--out", tmp_path / "model", status=2)
        assert "pytorch_model.bin" in refused.stderr

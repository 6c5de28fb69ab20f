"""prepare --separate-vocabs, through training, translating, fine-tuning, export and import."""

import json
import shutil

import numpy as np
import pytest
from conftest import ROOT, attend, prepare_part
from runs import column, fine_tune, inspect, metrics, stored_tensors, train, weights_hash
from texts import SOURCE, TARGET, prepare, refusal, write

pytestmark = pytest.mark.slow

SIZES = "--vocab-size", 400, "--target-vocab-size", 520
QUICK = "train.warmup_steps=20", "train.peak_lr=0.01", "train.log_every=50"


@pytest.fixture(scope="module")
def two(corpus, tmp_path_factory):
    """The data, and a run beside it."""
    data = prepare_part(corpus, tmp_path_factory.mktemp("two"), 300, vocabulary=SIZES)
    settings = "train.steps=150", "train.valid_every=150", "model.positions=marian"
    train(data, data.with_name("run"), *QUICK, *settings)
    return data, data.with_name("run")


def test_each_side_has_a_table_of_its_own_size(two, tmp_path):
    data, run = two
    assert [inspect(data)["vocabulary"][key] for key in ("size", "target_size")] == [400, 520]
    found = inspect(run, "--verify")
    assert (found["vocabulary_size"], found["target_vocabulary_size"]) == (400, 520)
    assert inspect(run)["model"]["tied_embeddings"] == "target"
    attend("export", run, "--format", "safetensors", "--out", tmp_path / "out")
    tensors = stored_tensors(tmp_path / "out")
    assert [len(tensors[f"{name}embedding.weight"]) for name in ("encoder.", "")] == [400, 520]

    texts = "--input", data / "valid.source.txt"
    attend("translate", run, *texts, "--beam", 1, "--output", tmp_path / "de")
    score = attend("score", data / "valid.target.txt", "--input", tmp_path / "de", "--json")
    assert json.loads(score.stdout)["chrf"] == pytest.approx(metrics(run, "valid")[-1]["chrf"])
    assert json.loads(score.stdout)["chrf"] > 20
    attend("report", run, "--out", tmp_path / "report.html")


@pytest.mark.parametrize("form", ["safetensors", "transformers", "marian-npz"])
def test_an_export_comes_back_as_it_was(two, tmp_path, form):
    attend("export", two[1], "--format", form, "--out", tmp_path / "out")
    attend("import", tmp_path / "out", "--out", tmp_path / "again")
    source = SOURCE + "ein Bär 犬\n".encode()
    again, before = (attend("translate", one, stdin=source) for one in (tmp_path / "again", two[1]))
    assert again.stdout == before.stdout
    fingerprints = {inspect(one)["vocabulary_fingerprint"] for one in (tmp_path / "again", two[1])}
    assert len(fingerprints) == 1


def test_it_is_fine_tuned_with_a_new_tag(two, tmp_path):
    data, run = two
    texts = data / "valid.source.txt", data / "valid.target.txt"
    sets = "--train", *texts, "--tag", "<BT>", "--valid", *texts, "--keep-overlap"
    prepare(tmp_path / "data", *sets, "--vocab", run)
    settings = (
        "train.steps=10",
        "train.valid_every=10",
        "train.warmup_steps=2",
        "train.peak_lr=0.003",
    )
    fine_tune(run, tmp_path / "data", tmp_path / "run", *settings, ranks=2)
    found = inspect(tmp_path / "run")
    assert (found["vocabulary_size"], found["target_vocabulary_size"]) == (401, 520)
    before, after = (line["nll"] for line in metrics(tmp_path / "run", "valid"))
    assert after < before == pytest.approx(metrics(run, "valid")[-1]["nll"], abs=0.3)


def test_two_given_models_make_the_same_data(two, tmp_path):
    data = two[0]
    given = "--vocab", data / "source.model", "--target-vocab", data / "target.model"
    sets = [word for part in ("train", "valid") for word in (f"--{part}", *sides(data, part))]
    assert (
        prepare(tmp_path / "data", *sets, *given)["content_hash"] == inspect(data)["content_hash"]
    )


def sides(data, part):
    return [data.with_name(f"{part}.{language}") for language in ("en", "de")]


def test_equal_ids_on_the_two_sides_are_no_overlap(tmp_path):
    training = write(tmp_path, b"a\na\nb\n", b"x\ny\ny\n")  # a and y are both id 2
    valid = write(tmp_path, b"a\n", b"z\n", name="valid")
    options = "--pre-split", "--separate-vocabs"
    manifest = prepare(tmp_path / "data", "--train", *training, "--valid", *valid, *options)
    assert (manifest["pairs"], manifest["dropped"]["overlap"]) == (1, 2)


def test_what_does_not_fit_is_refused(two, data, tmp_path):
    for setting in "model.tied_embeddings=all", "model.tied_embeddings=inputs":
        assert "target or none" in train(two[0], tmp_path / "run", setting, status=2).stderr
    reverse = train(two[0], tmp_path / "run", "train.both_directions_epochs=1", status=2)
    assert "a vocabulary for each side" in reverse.stderr
    files = write(tmp_path, SOURCE, TARGET)
    joint = "--vocab", data, "--separate-vocabs"
    assert "--target-vocab" in refusal(tmp_path, "--train", *files, *joint)
    swapped = "--train", *sides(two[0], "train"), "--valid", *reversed(sides(two[0], "valid"))
    assert "seem swapped" in refusal(tmp_path, *swapped, *SIZES)


@pytest.mark.parametrize("ranks", [1, 2])
def test_what_a_release_imported_as_one_table_opens_and_goes_on(tmp_path, ranks):
    folder = shutil.copytree(ROOT / "tests/fixtures/v1-8eab10d-two-vocabs", tmp_path / "stored")
    expected = json.loads((folder / "expected.json").read_text())
    source, target = write(tmp_path, expected["source"].encode(), expected["target"].encode())
    attend("import", folder / "exported", "--out", folder / "again")

    def values(rows):
        return np.concatenate([np.array(row.split("\t")[3].split(), float) for row in rows])

    for name, then in (expected["models"] | {"again": expected["models"]["imported"]}).items():
        assert name == "again" or weights_hash(folder / name) == then["weights_hash"]
        translate = "translate", folder / name, "--input", source
        rows = attend(*translate, "--score", target, "--by-token").stdout.splitlines()
        assert values(rows) == pytest.approx(values(then["scores"]), abs=1e-4)
        assert attend(*translate, "--beam", 1).stdout.splitlines() == then["greedy"]

    run, resumed = folder / "run", expected["resumed"]
    folders = "--data", folder / "data", "--out", run
    attend("train", "tiny", *folders, "--workers", ranks, *resumed["settings"])
    for name in "loss", "grad_norm":
        assert column(run, name)[-3:] == pytest.approx(resumed[name], abs=1e-4)
    attend("average", run, "--last", 2, "--out", tmp_path / "average")  # an old one and a new one
    attend("translate", tmp_path / "average", "--input", source)
    fine_tune(folder / "imported", folder / "data", tmp_path / "tuned", "train.steps=1")

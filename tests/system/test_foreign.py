"""Models that real Marian and real fairseq trained and scored: tests/fixtures/foreign."""

import json
import random
import shutil
import tarfile
import zipfile

import numpy as np
import pytest
import yaml
from conftest import ROOT, attend
from runs import assert_same_training, fine_tune, inspect, metrics, train, weights_hash
from texts import prepare, write

FIXTURES = ROOT / "tests" / "fixtures" / "foreign"
SETTINGS = "special:model.yml"
TIED = {
    "marian-tied": "all",
    "marian-untied": "none",
    "marian-tied-target": "target",
    "marian-pre-norm": "inputs",
    "fairseq-tied": "all",
    "fairseq-untied": "none",
    "fairseq-wmt19": "target",
    "fairseq-omegaconf": "none",
    "marian-wide-decoder": "target",
    "marian-ssru": "all",
}
MULTILINGUAL = {"fairseq-m2m": "all", "fairseq-multilingual": "all"}
QUICK = "marian-tied", "fairseq-untied"
NAMES = [
    pytest.param(name, marks=() if name in QUICK else pytest.mark.slow)
    for name in TIED | MULTILINGUAL
]


def model_file(folder):
    return folder / ("model.npz" if (folder / "model.npz").exists() else "checkpoint_last.pt")


def imported(folder, out, *flags):
    attend("import", model_file(folder), "--out", out, *flags)
    return out


def refused(file, tmp_path, *flags):
    message = attend("import", file, "--out", tmp_path / "refused", *flags, status=2).stderr
    assert not (tmp_path / "refused").exists()
    return message


def with_options(name, folder, **options):
    """A copy that numpy has written, with other options."""
    shutil.copytree(FIXTURES / name, folder)
    arrays = dict(np.load(folder / "model.npz"))
    lines = arrays[SETTINGS].tobytes().decode().rstrip("\0").splitlines()
    for key, value in options.items():
        prefix = key.replace("_", "-") + ": "
        lines = [prefix + value if line.startswith(prefix) else line for line in lines]
    np.savez(
        folder / "model.npz", **arrays | {SETTINGS: np.frombuffer("\n".join(lines).encode(), "i1")}
    )
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_an_imported_model_computes_what_its_maker_does(name, tmp_path):
    folder = FIXTURES / name
    verdict = json.loads((folder / "verdict.json").read_text())
    model = imported(folder, tmp_path / "model")
    assert inspect(model)["model"]["tied_embeddings"] == (TIED | MULTILINGUAL)[name]
    translate = "translate", model, "--input", folder / "source.txt", *verdict.get("options", ())
    rows = attend(*translate, "--score", folder / "target.txt", "--by-token").stdout.splitlines()
    for row, expected in zip(rows, verdict["log_probabilities"], strict=True):
        assert list(map(float, row.split("\t")[3].split())) == pytest.approx(expected, abs=2e-4)
    if name == "marian-pre-norm":  # Marian's search does not compute what its training does
        return
    ratio, extra = verdict["length_limit"]
    greedy = attend(
        *translate, "--beam", 1, "--max-length-ratio", ratio, "--max-length-extra", extra
    )
    assert greedy.stdout.splitlines() == verdict["greedy"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name in QUICK else pytest.mark.thorough) for name in TIED],
)
def test_it_is_fine_tuned_on_any_ranks(name, tmp_path):
    model = imported(FIXTURES / name, tmp_path / "model")
    texts = FIXTURES / name / "source.txt", FIXTURES / name / "target.txt"
    swapped = "--train", *reversed(texts), "--tag", "<BT>"  # whose targets have the source's pieces
    prepare(
        tmp_path / "data",
        "--train",
        *texts,
        *swapped,
        "--force",
        "--valid",
        *texts,
        "--keep-overlap",
        "--vocab",
        model,
    )
    settings = (
        "train.steps=12",
        "train.valid_every=12",
        "train.valid_beam=0",
    )
    rate = (
        "train.peak_lr=0.002",
        "train.warmup_steps=2",
        "model.dropout=0",
        "train.corpus_weights=1,0.1",
    )
    fine_tune(
        model, tmp_path / "data", tmp_path / "one", *settings, *rate, "train.kernels=reference"
    )
    fine_tune(model, tmp_path / "data", tmp_path / "two", *settings, *rate, ranks=2)
    assert_same_training(tmp_path / "two", tmp_path / "one", loss=1e-3)
    before, after = (line["nll"] for line in metrics(tmp_path / "two", "valid"))
    theirs = sum(
        json.loads((FIXTURES / name / "verdict.json").read_text())["log_probabilities"], []
    )
    # The rows for a new tag and a new letter take a little of the probability.
    assert after < before == pytest.approx(-np.mean(theirs), abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in TIED if "marian" in name and "pre" not in name])
def test_an_export_has_the_arrays_that_marian_wrote(name, tmp_path):
    model = imported(FIXTURES / name, tmp_path / "model")
    assert (
        "warning"
        not in attend("export", model, "--format", "marian-npz", "--out", tmp_path / "out").stderr
    )
    theirs, ours = np.load(FIXTURES / name / "model.npz"), np.load(tmp_path / "out" / "model.npz")
    assert set(ours) == set(theirs)
    for key in set(ours) - {SETTINGS}:
        assert np.array_equal(ours[key], theirs[key]), key
    with zipfile.ZipFile(tmp_path / "out" / "model.npz") as archive:  # as Marian's reader needs it
        assert {(one.flag_bits, one.compress_type) for one in archive.infolist()} == {(0, 0)}
    attend("import", tmp_path / "out", "--out", tmp_path / "again")
    assert weights_hash(tmp_path / "again") == weights_hash(model)


@pytest.mark.slow
def test_what_either_side_cannot_express_is_refused_with_every_reason(data, tmp_path):
    student = with_options(
        "marian-tied",
        tmp_path / "student",
        transformer_decoder_autoreg="rnn",
        right_left="true",
        transformer_postprocess="dar",
    )
    message = refused(student / "model.npz", tmp_path)
    assert all(reason in message for reason in ("dec-cell is not 'ssru'", "right-left", "'dar'"))
    old = with_options("marian-pre-norm", tmp_path / "old", version="v1.10.0 6f6d4846")
    assert "unnormalized" in refused(old / "model.npz", tmp_path)

    train(
        data,
        tmp_path / "run",
        "train.steps=1",
        "model.norm=pre",
        "model.rotary=true",
        "model.tied_embeddings=none",
    )
    for form, reason in ("marian-npz", "model.norm is pre"), ("transformers", "tied_embeddings"):
        export = "export", tmp_path / "run", "--format", form, "--out", tmp_path / "out"
        message = attend(*export, status=2).stderr
        assert "model.rotary" in message and reason in message


@pytest.mark.slow
def test_an_older_marians_gelu_is_a_steeper_swish(tmp_path):
    old = with_options("marian-untied", tmp_path / "old", version="v1.11.0 f00d0621")
    attend(
        "export",
        imported(old, tmp_path / "model"),
        "--format",
        "marian-npz",
        "--out",
        tmp_path / "out",
    )
    before, after = np.load(old / "model.npz"), np.load(tmp_path / "out" / "model.npz")
    assert b'activation: "swish"' in after[SETTINGS].tobytes()
    for name, factor in ("W1", 1.702), ("b1", 1.702), ("W2", 1 / 1.702), ("b2", 1):
        assert np.allclose(
            after[f"encoder_l1_ffn_{name}"], factor * before[f"encoder_l1_ffn_{name}"]
        )


@pytest.mark.slow
def test_a_folder_of_opus_mts_kind_takes_plain_text(tmp_path):
    """A YAML vocabulary, and a SentencePiece model for each side."""
    folder, given = tmp_path / "opus", FIXTURES / "marian-tied"
    model = imported(given, tmp_path / "model")
    pieces = json.loads((model / "vocabulary.json").read_text())["pieces"]
    folder.mkdir()
    shutil.copy(given / "model.npz", folder / "opus.npz")
    for side in "source", "target":
        shutil.copy(given / "vocab.spm", folder / f"{side}.spm")
    (folder / "V.YML").write_text(
        "".join(f"{json.dumps(piece)}: {n}\r\n" for n, piece in enumerate(pieces))
    )
    (folder / "decoder.yml").write_text("models: [/elsewhere/opus.npz]\nvocabs: [V.YML, V.YML]\n")
    attend("import", folder, "--out", tmp_path / "other")
    assert inspect(tmp_path / "other") == inspect(model)


@pytest.mark.slow
def test_wrong_and_missing_vocabularies_are_named(tmp_path):
    folder = FIXTURES / "fairseq-untied"
    alone = shutil.copy(model_file(folder), tmp_path)
    assert "no dict.en.txt beside it" in refused(alone, tmp_path)
    assert "the model's table has" in refused(alone, tmp_path, "--vocab", folder / "dict.de.txt")
    assert "'token count'" in refused(alone, tmp_path, "--vocab", folder / "source.txt")
    npz = shutil.copy(FIXTURES / "marian-tied" / "model.npz", tmp_path)
    assert "--vocab" in refused(npz, tmp_path)
    assert "lacks the piece </s>" in refused(npz, tmp_path, "--vocab", folder / "dict.de.txt")


@pytest.mark.slow
@pytest.mark.parametrize("name", QUICK)
def test_a_file_that_is_cut_short_is_refused(name, tmp_path):
    file = model_file(shutil.copytree(FIXTURES / name, tmp_path / "folder"))
    content = file.read_bytes()
    for size in 0, 3, *random.Random(1).sample(range(len(content) * 8 // 10), 3):
        file.write_bytes(content[:size])
        assert file.name in refused(file, tmp_path)


@pytest.mark.slow
def test_a_checkpoint_that_fails_its_checksum_is_refused(tmp_path):
    file = model_file(shutil.copytree(FIXTURES / "fairseq-tied", tmp_path / "folder"))
    content = bytearray(file.read_bytes())
    with zipfile.ZipFile(file) as archive:
        largest = max(
            (one for one in archive.infolist() if "/data/" in one.filename),
            key=lambda one: one.file_size,
        )
    content[largest.header_offset + 500] ^= 1
    file.write_bytes(content)
    assert "CRC" in refused(file, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("lacking", ["decoder_ff_logit_out_Wt", "decoder_ff_logit_out_b"])
def test_a_model_without_its_output_layer_is_refused(tmp_path, lacking):
    file = model_file(shutil.copytree(FIXTURES / "marian-untied", tmp_path / "folder"))
    np.savez(file, **{name: array for name, array in np.load(file).items() if name != lacking})
    assert f"lacks the tensor {lacking}" in refused(file, tmp_path)


@pytest.mark.slow
def test_a_vocabulary_that_does_not_fit_needs_force(tmp_path):
    folder = FIXTURES / "marian-untied"
    swapped = "--vocab", folder / "vocab.de.yml", folder / "vocab.en.yml"
    assert "the source's first" in refused(model_file(folder), tmp_path, *swapped)
    other = "--segmenter", ROOT / "tests" / "fixtures" / "v1" / "data" / "sentencepiece.model"
    assert "lacks most pieces" in refused(model_file(folder), tmp_path, *other)
    imported(folder, tmp_path / "forced", *swapped, "--force")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "kind"), [("fairseq-untied", "bztar"), ("marian-untied", "zip")])
def test_an_archive_is_read_as_it_is_published(name, kind, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", kind, FIXTURES, name)
    attend("import", archive, "--out", tmp_path / "model")
    assert inspect(tmp_path / "model") == inspect(imported(FIXTURES / name, tmp_path / "plain"))
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.slow
def test_an_archive_writes_nothing_outside_and_names_its_several_models(tmp_path):
    file = model_file(FIXTURES / "fairseq-tied")
    with tarfile.open(tmp_path / "packed.tar", "w") as archive:
        for name in "a/model1.pt", "a/model2.pt", "../outside.pt", "a/._model1.pt":
            archive.add(file, name)
    assert refused(tmp_path / "packed.tar", tmp_path).endswith("one of a/model1.pt, a/model2.pt\n")
    assert [path.name for path in tmp_path.iterdir()] == ["packed.tar"]


@pytest.mark.slow
@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
def test_every_escape_of_a_vocabulary_is_read(tmp_path, dump):
    folder = shutil.copytree(FIXTURES / "marian-untied", tmp_path / "folder")
    ids = yaml.load((folder / "vocab.de.yml").read_text(), yaml.BaseLoader)
    pieces = sorted(ids, key=lambda piece: int(ids[piece]))
    pieces[5:9] = "a\x85\xa0à", "\u2028\u2029\x1b", '\\N"\t\x07', "😀Å"
    (folder / "vocab.de.yml").write_text(dump({piece: n for n, piece in enumerate(pieces)}))
    stored = json.loads((imported(folder, tmp_path / "model") / "vocabulary.json").read_text())
    assert stored["target"]["pieces"] == pieces


@pytest.mark.slow
def test_an_export_that_marian_would_translate_otherwise_needs_force(data, tmp_path):
    train(data, tmp_path / "run", "train.steps=1")
    export = "export", tmp_path / "run", "--format", "marian-npz", "--out", tmp_path / "out"
    assert "model.positions=marian" in attend(*export, status=2).stderr
    attend(*export, "--force")


@pytest.mark.slow
def test_text_that_is_not_split_into_a_models_subwords_is_refused(tmp_path):
    files = write(tmp_path, b"the do@@ g run@@ s .\n", b"der Hun@@ d\n")
    prepare(tmp_path / "data", "--train", *files, "--pre-split")
    train(tmp_path / "data", tmp_path / "run", "train.steps=1")
    translate, raw = ("translate", tmp_path / "run", "--beam", 1), b"the dog runs.\n" * 20
    assert "split it as" in attend(*translate, stdin=raw, status=2).stderr
    assert attend(*translate, "--force", stdin=raw).stdout.count("\n") == 20
    files = write(tmp_path, b"the\nthe\n", "der\nő@@ d\n".encode())
    tuning = prepare(tmp_path / "new", "--train", *files, "--vocab", tmp_path / "run")
    assert (tuning["pairs"], tuning["dropped"]["unknown"]) == (1, 1)

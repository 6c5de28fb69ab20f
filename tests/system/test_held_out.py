"""Validation and test sets: splitting them off, keeping them apart, and mistakes in giving them."""

import pytest
from conftest import attend
from texts import prepare, refusal, stored_text, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pairs(corpus):
    sides = ((corpus / f"train.{side}").read_text().splitlines()[:300] for side in ("en", "de"))
    return list(dict(zip(*sides, strict=True)).items())


def files_of(pairs, folder, name="text"):
    return write(folder, *("\n".join(side).encode() for side in zip(*pairs, strict=True)), name)


def kept(data, manifest):
    sides = (stored_text(data, manifest["training"][0], side, " ") for side in ("source", "target"))
    return list(zip(*sides, strict=True))


def set_of(data, name):
    sides = (
        (data / f"{name}.{side}.txt").read_text().splitlines() for side in ("source", "target")
    )
    return list(zip(*sides, strict=True))


def warnings_of(folder, *arguments):
    out = "--out", folder / "data", "--overwrite"
    messages = attend("prepare", *arguments, "--pre-split", *out).stderr
    return "\n".join(line for line in messages.splitlines() if line.startswith("warning"))


def test_a_split_loses_no_pair_leaks_none_and_ignores_their_order(pairs, tmp_path):
    options = "--pre-split", "--split-valid", 20, "--split-test", 30
    twice, reverse = tmp_path / "twice", tmp_path / "reverse"
    manifest = prepare(twice, "--train", *files_of(pairs * 2, tmp_path), *options)
    valid, test = set_of(twice, "valid"), set_of(twice, "test")
    assert (len(valid), len(test)) == (20, 30)
    assert sorted(kept(twice, manifest) + 2 * (valid + test)) == sorted(pairs * 2)
    prepare(reverse, "--train", *files_of(pairs[::-1], tmp_path), *options)
    assert (set_of(reverse, "valid"), set_of(reverse, "test")) == (valid, test)


def test_a_split_must_leave_something_to_train_on(tmp_path):
    assert "only 3" in refusal(tmp_path, "--train", *write(tmp_path), "--split-valid", 3)


def test_overlap_on_either_side_is_dropped_unless_it_is_kept(pairs, tmp_path):
    valid = files_of([(pairs[0][0], "Die Katze")], tmp_path, "valid")
    test = files_of([("The cat", pairs[1][1])], tmp_path, "test")
    given = "--train", *files_of(pairs, tmp_path), "--valid", *valid, "--test", *test, "--pre-split"
    manifest = prepare(tmp_path / "apart", *given)
    assert kept(tmp_path / "apart", manifest) == pairs[2:]
    assert manifest["training"][0]["dropped"]["overlap"] == 2
    assert kept(tmp_path / "all", prepare(tmp_path / "all", *given, "--keep-overlap")) == pairs


def test_a_set_that_is_most_of_the_training_text_needs_a_decision(pairs, tmp_path):
    most = files_of(pairs[5:], tmp_path, "valid")
    given = "--train", *files_of(pairs, tmp_path), "--valid", *most, "--pre-split"
    assert "--keep-overlap or --drop-overlap" in refusal(tmp_path, *given)
    assert prepare(tmp_path / "data", *given, "--drop-overlap")["pairs"] == 5


def test_mistaken_sides_are_refused_and_sound_text_gets_no_warning(pairs, tmp_path):
    train, valid = files_of(pairs[20:], tmp_path), files_of(pairs[:20], tmp_path, "valid")
    assert warnings_of(tmp_path, "--train", *train, "--valid", *valid) == ""
    for mistake, cause in (
        (("--train", *train, "--valid", *valid[::-1]), "seem swapped"),
        (("--train", train[0], train[0]), "equal their source"),
    ):
        assert cause in refusal(tmp_path, *mistake, "--pre-split")
        assert cause in warnings_of(tmp_path, *mistake, "--force")
    for header in ("English", "Deutsch"), ("source_text", "de-AT"):
        with_header = files_of([header, *pairs], tmp_path)
        assert "look like a header" in warnings_of(tmp_path, "--train", *with_header)

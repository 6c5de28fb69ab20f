"""Several validation sets, which of them counts, and following a run."""

import json

import pytest
from conftest import attend
from runs import checkpoint, inspect, metrics, saved_steps, train, weights_hash
from texts import prepare, refusal, write

QUICK = "train.warmup_steps=10", "train.peak_lr=0.01", "train.log_every=10"


def lines_of(file, count):
    return file.read_bytes().splitlines(keepends=True)[:count]


@pytest.fixture(scope="module")
def two_sets(corpus, tmp_path_factory):
    """One is of the training text's kind. The other's targets are English, and only get worse."""
    folder = tmp_path_factory.mktemp("sets")

    def part(name, count, target):
        sides = (b"".join(lines_of(corpus / f"{name}.{side}", count)) for side in ("en", target))
        return write(folder, *sides, name)

    near = "--valid", *part("valid", 12, "de"), "--name", "near"
    far = "--valid", *part("test", 12, "en"), "--name", "far"
    prepare(folder / "data", "--train", *part("train", 300, "de"), *far, *near, "--vocab-size", 500)
    return folder / "data"


@pytest.fixture(scope="module")
def by_chrf(two_sets):
    run = two_sets.with_name("run")
    best = "train.best_by=chrf", "train.best_on=near", "checkpoint.keep=1", "checkpoint.keep_best=2"
    log = train(
        two_sets, run, *QUICK, *best, "train.steps=60", "checkpoint.every_steps=10", ranks=2
    )
    return run, log.stderr


def on(run, name):
    return [line for line in metrics(run, "valid") if line["set"] == name]


def test_each_set_has_the_scores_of_translate_and_score(two_sets, by_chrf):
    run, _ = by_chrf
    for name in "near", "far":
        source, target = (two_sets / f"valid-{name}.{side}.txt" for side in ("source", "target"))
        text = attend("translate", run, "--input", source, "--beam", 1).stdout
        expected = json.loads(attend("score", target, "--json", stdin=text.encode()).stdout)
        for metric in "bleu", "chrf":
            assert on(run, name)[-1][metric] == pytest.approx(expected[metric], abs=0.01)


def test_the_named_set_and_metric_say_what_is_best(by_chrf, tmp_path):
    run, log = by_chrf
    scores = {line["step"]: line["chrf"] for line in on(run, "near")}
    rising = [n for n in scores if all(scores[n] > scores[m] for m in scores if m < n)]
    assert [line["step"] for line in metrics(run, "valid") if line["new_best"]] == rising
    assert log.count("new best chrf") == len(rising) > 1
    best = sorted(sorted(scores, key=scores.get)[-2:])
    assert saved_steps(run) == sorted({*best, 60})
    attend("average", run, "--best", 2, "--out", tmp_path / "model")
    assert inspect(tmp_path / "model")["averaged_steps"] == best


def test_inspect_gives_the_latest_and_the_best(by_chrf):
    run, _ = by_chrf
    found = inspect(run)
    far, near = found["validation"]
    assert (far["set"], far["latest"]["nll"]) == ("far", on(run, "far")[-1]["nll"])
    assert far["best"]["nll"]["value"] == min(line["nll"] for line in on(run, "far"))
    assert near["best"]["chrf"]["value"] == max(line["chrf"] for line in on(run, "near"))
    assert (found["best"]["set"], found["best"]["step"]) == ("near", near["best"]["chrf"]["step"])
    assert found["seconds_left"] == 0
    assert f"step 60: nll {far['latest']['nll']:.3f}, BLEU" in attend("inspect", run).stdout


@pytest.mark.slow
def test_a_stopped_run_tells_its_time_left(two_sets, tmp_path):
    long = "train.steps=10000000", "train.time_limit_minutes=0.05"
    train(two_sets, tmp_path, *long, status=75)
    assert 3600 < inspect(tmp_path)["seconds_left"] < 1e9
    assert "h " in attend("inspect", tmp_path).stdout.split("time left")[1].splitlines()[0]


@pytest.mark.slow
def test_the_mean_stops_a_run_early_and_a_resume_keeps_count(two_sets, tmp_path):
    """A rate of 0 gives the same score every time."""
    settings = "train.best_by=bleu", "train.best_on=mean", "train.peak_lr=0", "train.valid_every=1"
    train(two_sets, tmp_path, *settings, "train.steps=2")
    log = train(two_sets, tmp_path, *settings, "train.steps=9", "train.patience=3").stderr
    assert "score has not risen in 3 validations" in log and "Done after step 4" in log
    for metric in "nll", "bleu", "chrf":
        near, far, mean = (on(tmp_path, name)[-1][metric] for name in ("near", "far", "mean"))
        assert mean == pytest.approx((near + far) / 2)
    other = *settings, "train.best_by=nll", "train.steps=5"
    assert "no longer count" in train(two_sets, tmp_path, *other).stderr
    assert on(tmp_path, "mean")[-1]["new_best"]


@pytest.mark.slow
def test_a_run_from_a_model_validates_at_step_0(two_sets, by_chrf, tmp_path):
    run, _ = by_chrf
    average = "train.moving_average=0.9", "train.valid_moving_average=true"
    settings = "--init", run, "train.valid_every=2", *average
    for steps in 2, 4:
        train(two_sets, tmp_path, *settings, f"train.steps={steps}")
    assert [line["step"] for line in on(tmp_path, "near")] == [0, 2, 4]
    assert on(tmp_path, "near")[0]["nll"] == pytest.approx(on(run, "near")[-1]["nll"], abs=1e-5)
    assert not on(tmp_path, "far")[0]["new_best"]
    assert weights_hash(checkpoint(tmp_path, 4)) != weights_hash(run)

    attend("report", run, tmp_path, "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "Validation chrF on near" in page and "Validation loss on far" in page
    assert "<th>train.best_by<td>chrf<td>nll" in page and "<th>train.seed" not in page


def test_a_set_that_is_not_there_is_refused(two_sets, tmp_path):
    message = train(two_sets, tmp_path, "train.best_on=news", status=2).stderr
    assert "'news'" in message and "far, near, first, mean" in message


def test_sets_keep_their_order_and_get_names(corpus, tmp_path):
    files = write(tmp_path)
    training = "--train", corpus / "valid.en", corpus / "valid.de", "--name", "own"
    sets = "--valid", *files, "--split-valid", 5, "--name", "own", "--valid", *files
    manifest = prepare(tmp_path / "data", *training, *sets, "--vocab-size", 400)
    found = [(one["name"], one["pairs"]) for one in manifest["validation"]]
    assert found == [("valid", 3), ("own", 5), ("valid3", 3)]
    assert manifest["training"][0]["name"] == "own"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--name", "../a"], "must begin with a letter"),
        (["--name", "mean"], "has a meaning"),
        (["--name", "a", "--name", "b"], "twice"),
        (["--name", "a", "--train", "x", "--name", "a"], "two texts"),
        (["--tag", "fr"], "like '>>fr<<'"),
        (["--tag", "<unk>"], "none of"),
        (["--split-valid", 1, "--tag", "<a>"], "tag of its corpus"),
    ],
)
def test_bad_names_and_tags_are_refused(tmp_path, words, message):
    assert message in refusal(tmp_path, "--train", *write(tmp_path), *words)

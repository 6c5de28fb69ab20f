"""attend distil, with the demo's model as the teacher."""

import functools
import json
import os
import shutil
import signal
import subprocess

import h5py
import numpy as np
import pytest
import sacrebleu
from conftest import attend, first_lines, prepare_part
from runs import (
    STUDENT,
    assert_same_training,
    checkpoint,
    fault,
    fine_tune,
    inspect,
    last_step,
    ranks_of,
    resumes,
    status,
    wait_until,
    weights_hash,
)
from texts import prepare, write, write_pairs


def distil_arguments(teacher, data, run, *others):
    return ["distil", teacher, "--data", data, "--out", run, *STUDENT, *others]


def distil(teacher, data, run, *others, ranks=1, **options):
    return attend(*distil_arguments(teacher, data, run, *others), "--workers", ranks, **options)


def taught(run, corpus=1):
    rows = subprocess.check_output(["zstd", "-dc", run / "distil" / f"taught-{corpus}.jsonl.zst"])
    return [(row["source"], row["target"]) for row in map(json.loads, rows.splitlines())]


@pytest.fixture(scope="module")
def teacher(demo):
    return demo[0] / "model"


@pytest.fixture(scope="module")
def data(corpus, tmp_path_factory):
    """Every third reference lacks a word, so that the teacher's first choice is not the nearest."""
    folder = tmp_path_factory.mktemp("text")
    shutil.copytree(corpus, folder, dirs_exist_ok=True)
    lines = (corpus / "train.de").read_text().splitlines(keepends=True)
    lines[::3] = [line.split(" ", 1)[1] for line in lines[::3]]
    (folder / "train.de").write_text("".join(lines))
    return prepare_part(folder, tmp_path_factory.mktemp("small"), pairs=300)


@pytest.fixture(scope="module")
def student(teacher, corpus, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("student")
    first, second, third = first_lines(corpus / "test.en", 3).splitlines(keepends=True)
    validated = first_lines(corpus / "valid.en", 1)
    (folder / "text").write_bytes(first + b"\n" + b"bad \xff byte\n" + second + validated + third)
    log = distil(teacher, data, folder / "run", "--text", folder / "text").stderr
    assert "line 3" in log
    return folder / "run"


def test_each_source_gets_the_hypothesis_that_sacrebleu_likes_best(teacher, data, student):
    texts = [(data.parent / f"train.{side}").read_text().splitlines() for side in ("en", "de")]
    listing = "translate", teacher, "--beam", 8, "--n-best", 8, "--input", data.parent / "train.en"
    lists = {}
    for row in attend(*listing).stdout.splitlines():
        line, _, _, text = row.split("\t")
        lists.setdefault(texts[0][int(line) - 1], []).append(text)
    references = dict(zip(*texts, strict=True))
    pairs = taught(student)
    assert len(pairs) == inspect(data)["pairs"]
    for source, target in pairs:
        scores = {x: sacrebleu.sentence_chrf(x, [references[source]]).score for x in lists[source]}
        assert scores[target] == pytest.approx(max(scores.values()))
    assert any(target != lists[source][0] for source, target in pairs)


def test_further_text_gets_the_best_translation_and_loses_its_bad_lines(teacher, corpus, student):
    sources, targets = zip(*taught(student, 2), strict=True)
    assert len(sources) == 4
    stdin = "".join(f"{line}\n" for line in sources).encode()
    assert (
        list(targets) == attend("translate", teacher, "--beam", 8, stdin=stdin).stdout.splitlines()
    )
    corpora = json.loads((student / "distil/data/manifest.json").read_text())["training"]
    assert (corpora[-1]["name"], corpora[-1]["pairs"]) == ("text1", 3)  # less the validation set's


def test_splices_follow_the_sources_and_get_the_best_translation(teacher, data, student, tmp_path):
    run = tmp_path / "run"
    distil(teacher, data, run, "--splices", 2)
    own = taught(student)
    assert taught(run)[: len(own)] == own
    sources, targets = zip(*taught(run)[len(own) :], strict=True)
    assert 1.8 * len(own) < len(sources) <= 2 * len(own)
    sentences = [source.split() for source, _ in own]
    starts = {tuple(words[: n + 1]) for words in sentences for n in range(len(words))}
    ends = {tuple(words[n:]) for words in sentences for n in range(len(words))}
    for words in (tuple(source.split()) for source in sources):
        assert any(words[: n + 1] in starts and words[n:] in ends for n in range(1, len(words)))
    assert len(set(sources) - {source for source, _ in own}) > 0.9 * len(sources)
    stdin = "".join(f"{line}\n" for line in sources).encode()
    best = attend("translate", teacher, "--beam", 8, stdin=stdin).stdout.splitlines()
    assert list(targets) == best
    refused = distil(teacher, data, run, "--splices", 1, status=2)
    assert "another --splices, which was 2" in refused.stderr
    assert "Resuming" in distil(teacher, data, run, "train.steps=8").stderr


@pytest.mark.slow
def test_splices_fill_the_time_that_would_repeat_the_data(teacher, data, tmp_path):
    def splices(name, *others):
        whole_epochs = "train.batch_tokens=100000"
        distil(teacher, data, tmp_path / name, "--beam", 1, whole_epochs, *others)
        return json.loads((tmp_path / name / "distil/teaching.json").read_text())["--splices"]

    assert splices("few", "train.steps=5") == 0
    assert splices("many", "train.steps=15") == 2
    assert splices("text", "train.steps=15", "--text", data.parent / "train.en") == 1
    assert splices("epochs", "train.steps=15", "train.epochs=15") == 0


@pytest.mark.slow
def test_no_splice_is_a_held_out_source_or_joins_two_tags(teacher, data, tmp_path):
    own = ["<2de> the dog sees a man", "<2de> a man sees the cat", "<2fr> no bird sees every mouse"]
    sets = {
        "train": [(source, f"Satz {number}") for number, source in enumerate(own)],
        "valid": [("<2de> The dog sees the cat!", "Hund"), (own[0], "Mann")],
    }
    files = [x for name in sets for x in (f"--{name}", *write_pairs(tmp_path, sets[name], name))]
    prepare(tmp_path / "data", *files, "--vocab", data, "--keep-overlap")
    others = "--splices", 20, "--force", "train.deploy=none"
    log = distil(teacher, tmp_path / "data", tmp_path / "run", *others).stderr
    sources = {source for source, _ in taught(tmp_path / "run")}
    splices = "a man sees a man", "a man", "the dog sees a man sees the cat"
    assert sources == {*own, *(f"<2de> {splice}" for splice in splices)}
    assert "overlap (line" not in log  # prepare was told to keep it


@pytest.mark.slow
def test_a_splice_that_outgrows_the_students_positions_is_dropped(teacher, data, tmp_path):
    longest = max(inspect(data)["longest"].values())
    positions = "model.positions=learned", f"model.max_positions={longest + 1}", "train.deploy=none"
    log = distil(teacher, data, tmp_path / "run", "--splices", 5, "--beam", 1, *positions).stderr
    assert "too_long" in log


def test_the_student_is_one_for_firefox(student, tmp_path):
    found = inspect(student)
    assert found["model"]["decoder_kind"] == "ssru" and status(student)["state"] == "done"
    manifest = json.loads(next(student.glob("checkpoints/*/manifest.json")).read_text())
    assert {"train.guided_alignment", "noise.typos"} <= set(manifest["trained_with"])
    log = attend("export", student, "--out", tmp_path / "export").stderr
    assert "format bergamot" in log and "warning" not in log
    assert (tmp_path / "export" / "lex.s2t.bin").exists()


def test_a_resume_needs_no_teacher_and_takes_no_other(teacher, data, student, tmp_path):
    run = shutil.copytree(student, tmp_path / "run")
    text = "--text", student.parent / "text"
    assert "another --text" in distil(teacher, data, run, status=2).stderr
    assert "another --beam" in distil(teacher, data, run, *text, "--beam", 2, status=2).stderr
    assert "another teacher" in distil(student, data, run, *text, status=2).stderr
    log = distil(tmp_path / "gone", data, run, *text, "train.steps=8").stderr
    assert "Resuming after step 6" in log and "teacher translates" not in log


@pytest.mark.slow
def test_mistakes_are_refused_before_the_teacher_works(teacher, data, demo, corpus, tmp_path):
    run = tmp_path / "run"
    (tmp_path / "blank").touch()
    split = prepare_part(corpus, tmp_path / "split", 50, vocabulary=["--pre-split"])
    for given, others, words in (
        (data, ["train.stepz=1"], "Did you mean"),
        (data, ["model.d_model=96"], "no multiple of 64"),
        (data, ["train.corpus_weights=1,2,3,4"], "corpus_weights"),
        (data, ["--text", tmp_path / "absent"], "absent"),
        (data, ["--text", corpus / "test.en", "train.corpus_weights=1"], "each --text"),
        (data, ["--text", tmp_path / "blank"], "is empty"),
        (data, ["--text", "-"], "pipe"),
        (split, [], "pre-split"),
    ):
        assert words in distil(teacher, given, run, *others, status=2).stderr
        assert not run.exists()
    assert "does not exist" in distil(tmp_path / "absent", data, run, status=2).stderr
    assert "teacher is required" in distil("train.steps=1", data, run, status=2).stderr
    assert "not begun by attend distil" in distil(teacher, data, demo[0] / "run", status=2).stderr


@pytest.mark.slow
def test_a_teacher_of_the_other_direction_is_refused(teacher, data, tmp_path):
    texts = [data.parent / f"train.{side}" for side in ("de", "en")]
    prepare(tmp_path / "reversed", "--train", *texts, "--vocab", data)
    refused = distil(teacher, tmp_path / "reversed", tmp_path / "run", "--beam", 1, status=2)
    assert "in this direction" in refused.stderr
    assert status(tmp_path / "run")["state"] == "failed"
    distil(teacher, data, tmp_path / "run", "--beam", 1)  # the folder holds no work, and is free


@pytest.mark.slow
def test_ranks_and_an_ensemble_of_twins_teach_the_same(teacher, data, student, tmp_path):
    text = "--text", student.parent / "text"
    distil(teacher, data, tmp_path / "three", *text, ranks=3)
    assert taught(tmp_path / "three") == taught(student)
    assert_same_training(tmp_path / "three", student, loss=1e-3)
    distil(teacher, data, tmp_path / "twins", teacher)
    same = set(taught(tmp_path / "twins")) & set(taught(student))
    assert len(same) >= 0.98 * len(set(taught(student)))


@pytest.mark.slow
def test_corpora_keep_their_names_and_tags(teacher, data, tmp_path):
    texts = [data.parent / f"train.{side}" for side in ("en", "de")]
    corpora = "--train", *texts, "--name", "news", "--train", *texts, "--name", "text1"
    prepare(tmp_path / "data", *corpora, "--tag", "<BT>", "--vocab", data)
    (tmp_path / "more").write_bytes(first_lines(texts[0], 5))
    others = "--text", tmp_path / "more", "--beam", 2, "--splices", 1, "train.deploy=none"
    distil(teacher, tmp_path / "data", tmp_path / "run", *others, "train.corpus_weights=2,1,1")
    corpora = json.loads((tmp_path / "run/distil/data/manifest.json").read_text())["training"]
    assert [one["name"] for one in corpora] == ["news", "text1", "text1_"]
    plain, tagged = taught(tmp_path / "run", 1), taught(tmp_path / "run", 2)
    assert tagged == [(f"<BT> {source}", target) for source, target in plain]


@pytest.mark.slow
def test_fine_tuning_averaging_and_exporting_keep_the_shortlist(student, tmp_path):
    def shortlist(model):
        content = max(model.rglob("shortlist.bin")).read_bytes()
        offsets = np.frombuffer(content, "u8", int.from_bytes(content[32:40], "little"), 48)
        lists = np.split(
            np.frombuffer(content, "u4", offset=48 + offsets.nbytes), offsets[1:-1].astype(int)
        )
        return {(source, target) for source, ids in enumerate(lists) for target in ids}

    attend("average", student, "--last", 1, "--out", tmp_path / "average")
    assert shortlist(tmp_path / "average") == shortlist(student)
    attend("export", student, "--format", "safetensors", "--out", tmp_path / "export")
    attend("import", tmp_path / "export", "--out", tmp_path / "imported")
    assert shortlist(tmp_path / "imported") == shortlist(student)
    texts = write(tmp_path, b"the dog sees Omega\n", "der Hund sieht Ωmega\n".encode())
    prepare(tmp_path / "data", "--train", *texts, "--vocab", student)
    fine_tune(student, tmp_path / "data", tmp_path / "tuned", "train.steps=1")
    assert shortlist(tmp_path / "tuned") > shortlist(student)

    damaged = tmp_path / "average" / "shortlist.bin"
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"\x7f")
    assert "shortlist.bin" in attend("translate", damaged.parent, status=2).stderr


@pytest.mark.slow
def test_a_time_limit_stops_the_teaching(teacher, corpus, data, tmp_path):
    others = "--text", corpus / "train.en", "train.time_limit_minutes=0.0001"
    distil(teacher, data, tmp_path / "run", *others, status=75)
    assert (status(tmp_path / "run")["state"], status(tmp_path / "run")["reason"]) == (
        "stopped",
        "time limit",
    )


@pytest.mark.slow
def test_the_student_starts_from_the_teachers_embeddings(teacher, data, tmp_path):
    def likenesses(model):
        """Between each two of the pieces that both have."""
        pieces = json.loads((model / "vocabulary.json").read_text())["pieces"]
        with h5py.File(model / "model.h5") as file:
            table = file["embedding.weight"][:][[pieces.index(piece) for piece in shared]]
        table -= table.mean(0)
        return (table @ table.T)[np.triu_indices(len(shared), 1)]

    pieces = (json.loads((x / "vocabulary.json").read_text())["pieces"] for x in (teacher, data))
    shared = sorted(set.intersection(*map(set, pieces)) - {"</s>"})
    distil(teacher, data, tmp_path / "run", "train.steps=1", "train.peak_lr=1e-9", "--beam", 1)
    student = checkpoint(tmp_path / "run", 1)
    assert np.corrcoef(likenesses(teacher), likenesses(student))[0, 1] > 0.95


@pytest.mark.slow
@pytest.mark.alone
def test_a_kill_in_each_stage_changes_no_bit(teacher, corpus, data, tmp_path):
    lines = (corpus / "train.en").read_text().splitlines()
    (tmp_path / "text").write_text("".join(f"{lines[n % len(lines)]}\n" for n in range(30000)))
    teaching = "--text", tmp_path / "text", "--beam", 2, "--splices", 60
    others = *teaching, "train.steps=60", "checkpoint.every_steps=5"
    run, folder = tmp_path / "run", tmp_path / "run" / "distil"

    def kill_when(condition, env=None):
        command = [
            "attend",
            *map(str, distil_arguments(teacher, data, run, *others)),
            "--workers=2",
        ]
        with subprocess.Popen(command, env=os.environ | (env or {})) as process:
            ranks = wait_until(lambda: len(found := ranks_of(run)) == 2 and found)
            wait_until(condition, pause=0.002)
            for pid in ranks.values():
                os.kill(pid, signal.SIGKILL)
        assert process.returncode == 1

    def has_begun(partial):
        return (partial / "status.json").exists() and status(partial)["lines"] > 0

    for taught_file in "taught-1.jsonl.zst", "taught-2.jsonl.zst":  # the splices, and the text
        kill_when(functools.partial(has_begun, folder / f"{taught_file}.partial"))
        assert not (folder / taught_file).exists()
    kill_when(lambda: any((folder / ".data.partial").glob("*.h5")))
    assert (folder / "taught-2.jsonl.zst").exists() and not (folder / "data").exists()
    kill_when(lambda: last_step(run) >= 12, env=fault("slow-disk", -1, seconds=0.02))
    distil(teacher, data, run, *others, ranks=2)
    assert len(resumes(run)) == 1 and "Resuming after line" in (run / "train.log").read_text()

    distil(teacher, data, tmp_path / "unbroken", *others, ranks=2)
    assert weights_hash(run) == weights_hash(tmp_path / "unbroken")

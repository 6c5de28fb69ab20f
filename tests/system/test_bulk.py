"""Translating and scoring on several ranks, through stops and kills."""

import contextlib
import json
import os
import shlex
import signal
import subprocess

import pytest
from conftest import attend
from runs import children_of, mpirun, wait_until

pytestmark = pytest.mark.slow

WINDOW = 4000
SAMPLES = "--sample", "--top-k", 5, "--temperature", 3


@pytest.fixture(scope="module")
def model(demo):
    return demo[0] / "model"


@pytest.fixture(scope="module")
def text(corpus, tmp_path_factory):
    """Short lines, some of them empty, for more than three windows."""
    lines = (corpus / "train.en").read_text().splitlines()
    file = tmp_path_factory.mktemp("bulk") / "text"
    file.write_text(
        "".join(" ".join(lines[n % len(lines)].split()[: n % 5]) + "\n" for n in range(14000))
    )
    return file


@pytest.fixture(scope="module")
def expected(model, text):
    return attend("translate", model, "--input", text, *SAMPLES, "--threads", 1).stdout


def lines_done(output):
    with contextlib.suppress(FileNotFoundError):
        return json.loads((output.with_name(output.name + ".partial") / "status.json").read_text())[
            "lines"
        ]
    return -1


@contextlib.contextmanager
def translating(model, text, output, *flags, until):
    command = ["attend", "translate", model, "--input", text, "--output", output, *SAMPLES, *flags]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: lines_done(output) >= until)
            yield process
        finally:
            process.kill()


def test_ranks_under_mpirun_print_each_line_once(model, corpus):
    command = (
        "translate",
        model,
        "--input",
        corpus / "valid.en",
        "--n-best",
        2,
        "--batch-tokens",
        300,
    )
    assert attend(*command, prefix=mpirun(2)).stdout == attend(*command).stdout


@pytest.mark.parametrize("workers", [2, 3])
def test_any_workers_draw_the_samples_of_one_from_a_pipe(model, text, expected, workers):
    found = attend("translate", model, *SAMPLES, "--workers", workers, stdin=text.read_bytes())
    assert found.stdout == expected and expected.count("\n") == 14000


def test_workers_score_what_a_shell_substitutes(model, text, expected, tmp_path):
    (tmp_path / "given").write_text(expected)
    script = (
        'attend translate "$1" --input <(cat "$2") --score <(cat "$3") --workers 2 --output "$4"'
    )
    subprocess.run(
        ["bash", "-c", script, "-", model, text, tmp_path / "given", tmp_path / "rows"], check=True
    )
    alone = attend(
        "translate", model, "--input", text, "--score", tmp_path / "given", "--threads", 1
    )
    assert (tmp_path / "rows").read_text() == alone.stdout


def test_workers_read_and_write_where_the_shell_has_left_off(model, tmp_path):
    (tmp_path / "in").write_text("header\nThe dog runs.\n")
    translate = f"attend translate {shlex.quote(str(model))} --workers 2"
    script = (
        f"{{ read -r; echo first; {translate}; echo last; }} <in >out; ! {translate} <in >/dev/full"
    )
    subprocess.run(["bash", "-c", script], cwd=tmp_path, check=True)
    expected = attend("translate", model, stdin=b"The dog runs.\n").stdout
    assert (tmp_path / "out").read_text() == f"first\n{expected}last\n"


@pytest.mark.parametrize(
    "script",
    [
        "exec {translate} --input in$R --output out$R",
        "{translate} --input in$R --output out$R; true",
        "exec {translate} < <(cat in$R) > >(cat >out$R)",
    ],
)
def test_ranks_with_texts_of_their_own_keep_to_them(model, tmp_path, script):
    for rank in range(2):
        (tmp_path / f"in{rank}").write_text("The dog runs.\n" * (rank + 1))
    script = script.format(translate=f"attend translate {shlex.quote(str(model))}")
    subprocess.run([*mpirun(2), "bash", "-c", f"R=$PMIX_RANK; {script}"], cwd=tmp_path, check=True)
    assert [(tmp_path / f"out{rank}").read_text().count("\n") for rank in range(2)] == [1, 2]


def test_an_output_is_written_through_a_link(model, tmp_path):
    (tmp_path / "link").symlink_to("file")
    for lines in 1, 2:  # first to where nothing is
        attend("translate", model, "--output", tmp_path / "link", stdin=b"a\n" * lines)
        assert (tmp_path / "link").is_symlink() and (tmp_path / "file").read_text().count(
            "\n"
        ) == lines


def test_stops_and_kills_change_nothing(model, text, expected, tmp_path):
    output = tmp_path / "out"
    output.write_text("old\n")
    output.chmod(0o640)
    with translating(model, text, output, "--threads", 1, until=WINDOW) as process:
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 75 and "Stopped after line" in process.stderr.read()
    with translating(model, text, output, "--workers", 2, until=lines_done(output) + 1) as process:
        [launcher] = children_of(process.pid)
        os.kill(children_of(launcher)[0], signal.SIGKILL)
        assert process.wait() == 1
    done = lines_done(output)
    assert output.read_text() == "old\n" and done >= 2 * WINDOW
    with (tmp_path / "out.partial" / "text").open("a") as unrecorded:
        unrecorded.write("half a li")

    command = "translate", model, "--output", output, *SAMPLES
    assert (
        "--seed is 2, and was 1" in attend(*command, "--input", text, "--seed", 2, status=2).stderr
    )
    assert "not the same" in attend(*command, stdin=b"x" + text.read_bytes(), status=2).stderr
    so_far = (partial := tmp_path / "out.partial" / "text").read_bytes()
    partial.write_bytes(edited := so_far.replace(b"\n", b" (checked)\n", 1))
    assert "has been changed" in attend(*command, "--input", text, status=2).stderr
    assert partial.read_bytes() == edited
    partial.write_bytes(so_far)
    log = attend(*command, "--workers", 3, stdin=text.read_bytes()).stderr
    assert f"Resuming after line {done}" in log
    assert output.read_text() == expected and output.stat().st_mode & 0o777 == 0o640
    assert list(tmp_path.iterdir()) == [output]


def test_workers_stop_together_and_keep_a_second_job_out(model, text, tmp_path):
    (tmp_path / "long").write_bytes(text.read_bytes() * 20)
    output = tmp_path / "out"
    with translating(model, tmp_path / "long", output, "--workers", 2, until=0) as process:
        refused = attend("translate", model, "--output", output, stdin=b"a\n", status=2)
        assert "in use by a live job" in refused.stderr
        wait_until(lambda: lines_done(output) > 0)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 75
    assert lines_done(output) % WINDOW == 0 and not output.exists()


def test_a_failure_leaves_nothing_and_anothers_folder_is_left_alone(model, tmp_path):
    command = "translate", model, "--output", tmp_path / "out"
    assert "CR-only" in attend(*command, "--workers", 2, stdin=b"a\rb\rc\r", status=2).stderr
    assert not list(tmp_path.iterdir())
    (tmp_path / "out.partial" / "mine").mkdir(parents=True)
    assert "not attend's" in attend(*command, stdin=b"a\n", status=2).stderr
    assert (tmp_path / "out.partial" / "mine").exists()

"""Runs the commands of a check against the clock, and keeps what they tell.

A host may end the check at any moment and give back only a few files. So there are two, and both
are brought up to date after every part: summary.txt, and logs.tar.gz with each command's output.
"""

import contextlib
import os
import shlex
import signal
import subprocess
import tarfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

Words = list[str | int | Path]


@dataclass
class Result:
    output: str  # standard output
    messages: str  # standard error
    failure: str | None  # None if the command ended with status 0
    seconds: float


class Runner:
    def __init__(self, out: Path, work: Path, environment: dict[str, str]) -> None:
        self.out = out
        self.work = work
        self.environment = environment
        self.deadline = 0.0  # of the present part, on the monotonic clock
        self.failures: list[str] = []
        self.summary_lock = threading.Lock()
        self.logs = work / "logs"
        self.logs.mkdir()
        out.mkdir(parents=True, exist_ok=True)
        (out / "summary.txt").write_text("")

    def say(self, text: str) -> None:
        """One thread at a time, so that the terminal and the summary get the same whole lines."""
        with self.summary_lock, (self.out / "summary.txt").open("a") as summary:
            print(text, flush=True)
            print(text, file=summary)

    def fail(self, name: str, reason: str, details: str = "") -> None:
        self.failures.append(name)
        last_lines = [f"  | {line[:200]}" for line in details.splitlines()[-8:]]
        self.say("\n".join([f"FAILED: {name}: {reason}", *last_lines]))

    def run(self, name: str, command: Words, **variables: str) -> Result:
        """Ends it, with all that it started, at the deadline. Several threads may call this."""
        words = [str(word) for word in command]
        output, messages = (self.logs / f"{name}.{stream}" for stream in ("out", "err"))
        messages.write_text(f"$ {shlex.join(words)}\n")
        failure: str | None = "out of time"
        start = time.monotonic()
        if (seconds := self.deadline - start) > 0:
            with output.open("w") as stdout, messages.open("a") as stderr:
                process = subprocess.Popen(
                    words,
                    cwd=self.work,
                    env={**self.environment, **variables},
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            try:
                status = process.wait(seconds)
                failure = f"exit status {status}" if status != 0 else None
            except subprocess.TimeoutExpired:
                end(process)
        output.touch()
        result = Result(
            output.read_text(errors="replace"),
            messages.read_text(errors="replace"),
            failure,
            time.monotonic() - start,
        )
        if failure:
            self.fail(name, failure, result.messages + result.output)
        return result

    def archive_logs(self) -> None:
        partial = self.out / ".logs.partial"
        with tarfile.open(partial, "w:gz") as archive:
            archive.add(self.logs, "logs")
        partial.replace(self.out / "logs.tar.gz")


def end(process: "subprocess.Popen[bytes]") -> None:
    """Gently at first, since mpirun's ranks are in process groups that only it knows."""
    for how in signal.SIGTERM, signal.SIGKILL:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, how)
            process.wait(2)

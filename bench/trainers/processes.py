"""Starting a trainer's processes, reading their memory, and stopping them."""

import os
import re
import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from common import ROOT

CORES = len(os.sched_getaffinity(0))

PEER_ENVIRONMENT = {
    # glibc otherwise maps each large tensor afresh, and the time goes into page faults.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**34),
    "CUDA_VISIBLE_DEVICES": "",
    "GLOO_SOCKET_IFNAME": "lo",
    "PYTHONPATH": str(ROOT / "bench"),
    "PYTHONUNBUFFERED": "1",
}


class Failure(Exception):
    """A trainer would not install or run. The message says why."""


@dataclass
class Command:
    words: Sequence[object]
    environment: dict[str, str] = field(default_factory=dict)


def peer_command(*words: object, threads: int = CORES, **environment: str) -> Command:
    return Command(words, PEER_ENVIRONMENT | {"OMP_NUM_THREADS": str(threads)} | environment)


def torch_workers(workers: int, *words: object, **environment: str) -> list[Command]:
    """What torchrun would start, without torchrun, whose memory would count against a peer."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    environment |= {"WORLD_SIZE": str(workers)}
    return [
        peer_command(*words, threads=CORES // workers, RANK=rank, LOCAL_RANK=rank, **environment)
        for rank in map(str, range(workers))
    ]


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    children: list[str] = []
    with suppress(OSError):  # it has ended
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            children += file.read_text().split()
    return [pid, *(descendant for child in children for descendant in family(int(child)))]


class Job:
    """Commands that run side by side, each with its output in a file of `folder`."""

    def __init__(self, commands: list[Command], folder: Path) -> None:
        self.logs = [folder / f"output-{index}.log" for index in range(len(commands))]
        self.processes = []
        for command, log in zip(commands, self.logs, strict=True):
            words, environment = list(map(str, command.words)), os.environ | command.environment
            with log.open("w") as file:
                process = subprocess.Popen(words, stdout=file, stderr=file, env=environment)
            self.processes.append(process)

    def outputs(self) -> list[str]:
        """Whole lines only."""
        return [log.read_text(errors="replace").rpartition("\n")[0] for log in self.logs]

    def is_running(self) -> bool:
        """Raises Failure once a command has failed."""
        for process, log in zip(self.processes, self.logs, strict=True):
            if status := process.poll():
                last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise Failure(f"exit status {status}: {last_line[:200]} (see {log})")
        return any(process.returncode is None for process in self.processes)

    def pids(self) -> list[int]:
        running = (process for process in self.processes if process.poll() is None)
        return [pid for process in running for pid in family(process.pid)]

    def peak_memory(self) -> int:
        """The sum of each process's most resident bytes so far."""
        kilobytes: list[str] = []
        for pid in self.pids():
            with suppress(OSError):
                kilobytes += re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        return 1024 * sum(map(int, kilobytes))

    def stop(self) -> None:
        """Kills, since a trainer that is asked to stop first validates and saves."""
        for pid in self.pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for process in self.processes:
            process.wait()


@contextmanager
def started(commands: list[Command], folder: Path) -> Iterator[Job]:
    job = Job(commands, folder)
    try:
        yield job
    finally:
        job.stop()


def complete(commands: list[Command], folder: Path) -> list[str]:
    """Runs the commands to their end, and returns their outputs."""
    with started(commands, folder) as job:
        for process in job.processes:
            process.wait()
        job.is_running()
        return job.outputs()

"""Compiles each source file alone: the unity build lets one get by on its neighbours' includes.

    compile_alone.py BUILD PATTERN      BUILD is configured with CMAKE_UNITY_BUILD=OFF

Most of the time would go to a few libraries' headers. So a file gets precompiled those of them that
it includes anyway, which hides nothing.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

COSTLY_HEADERS = "ATen/core/Tensor.h", "CLI/CLI.hpp", "fmt/std.h", "gtest/gtest.h"

Headers = tuple[str, ...]


class Source(NamedTuple):
    path: str
    compiler: list[str]


def compiler_and_flags(command: str) -> list[str]:
    """Without warnings, which are the build's job, or flags that only change the machine code."""
    words = shlex.split(command)
    flags = words[: words.index("-o")]
    return [word for word in flags if not word.startswith(("-W", "-O", "-fopenmp", "-pthread"))]


def costly_headers(source: Source) -> Headers:
    included = subprocess.check_output([*source.compiler, "-M", source.path], text=True).split()
    return tuple(name for name in COSTLY_HEADERS if any(p.endswith(f"/{name}") for p in included))


def precompile(headers: Headers, users: list[Source], folder: Path) -> Path:
    path = folder / f"precompiled-{'-'.join(Path(name).stem for name in headers)}.h"
    path.write_text("".join(f"#include <{name}>\n" for name in headers))
    # GCC accepts further macros when it uses the result, but no fewer. Else it reads the headers.
    plainest = min(users, key=lambda user: sum(flag.startswith("-D") for flag in user.compiler))
    subprocess.run([*plainest.compiler, "-x", "c++-header", path], check=True)
    return path


def count_failures(headers: Headers, sources: list[Source], build: Path, pool: Executor) -> int:
    with tempfile.TemporaryDirectory(dir=build) as folder:
        include = ["-include", str(precompile(headers, sources, Path(folder)))] if headers else []
        commands = (
            [*source.compiler, *include, "-fsyntax-only", source.path] for source in sources
        )
        return sum(status != 0 for status in pool.map(subprocess.call, commands))


def main(build: Path, pattern: str) -> None:
    entries = json.loads((build / "compile_commands.json").read_text())
    sources = [
        Source(entry["file"], compiler_and_flags(entry["command"]))
        for entry in entries
        if re.search(pattern, entry["file"])
    ]
    if not sources:
        sys.exit(f"error: no file of {build} matches {pattern}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        groups = defaultdict(list)
        for source, headers in zip(sources, pool.map(costly_headers, sources), strict=True):
            groups[headers].append(source)
        failures = sum(count_failures(*group, build, pool) for group in groups.items())
    if failures:
        sys.exit(f"error: {failures} of {len(sources)} files do not compile alone")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])

"""Translates standard input with Firefox's engine, a line for each line, on one core.

    .envs/bergamot/bin/python bench/bergamot_translate.py EXPORT/config.yml [--html]

The seconds that the translating took, without the loading, go to standard error.
"""

import argparse
import importlib
import sys
import sysconfig
import time
from pathlib import Path
from typing import Any


def load_engine() -> Any:
    """The compiled module alone: importing its package would fetch a list of models."""
    sys.path.insert(0, str(Path(sysconfig.get_path("platlib")) / "bergamot"))
    return importlib.import_module("_bergamot")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("--html", action="store_true")
    options = parser.parse_args()
    engine = load_engine()
    service = engine.Service(engine.ServiceConfig(numWorkers=1))
    model = service.modelFromConfigPath(options.config)
    lines = sys.stdin.read().splitlines()
    wanted = engine.ResponseOptions(qualityScores=False, alignment=options.html, HTML=options.html)
    start = time.perf_counter()
    responses = service.translate(model, engine.VectorString(lines), wanted)
    print(time.perf_counter() - start, file=sys.stderr)
    for response in responses:
        print(response.target.text)


if __name__ == "__main__":
    main()

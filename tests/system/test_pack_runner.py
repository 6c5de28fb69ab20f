"""The runner behind the GPU pack's check, which needs no pack to be built."""

import runpy
from concurrent.futures import ThreadPoolExecutor

from conftest import ROOT


def test_failures_from_many_threads_come_whole_and_in_one_order(tmp_path, capfd):
    runner = runpy.run_path(ROOT / "pack/runner.py")["Runner"](tmp_path / "out", tmp_path, {})
    names = [f"test-{number}" for number in range(2000)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: runner.fail(name, "exit status 1"), names))

    summary = (tmp_path / "out/summary.txt").read_text().splitlines()
    assert sorted(summary) == sorted(f"FAILED: {name}: exit status 1" for name in names)
    assert capfd.readouterr().out.splitlines() == summary

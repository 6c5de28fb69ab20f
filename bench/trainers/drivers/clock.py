"""How a driver tells the benchmark of each update."""

import json
import time


class Clock:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.start = time.perf_counter()

    def report(self, tokens: int) -> None:
        """Ends an update, in which this worker took `tokens` real target tokens."""
        start, self.start = self.start, time.perf_counter()
        print("update", json.dumps({"tokens": tokens, "seconds": self.start - start}), flush=True)

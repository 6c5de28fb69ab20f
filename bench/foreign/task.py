"""What both tools are told, and what they answer."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Task:
    texts: Path  # holds {train,test}.{raw,words}.{en,de}
    d_model: int
    pieces: int
    updates: int

    def files(self, part: str, form: str) -> list[Path]:
        return [self.texts / f"{part}.{form}.{language}" for language in ("en", "de")]


@dataclass(frozen=True)
class Verdict:
    """What a program makes of the test text."""

    log_probabilities: list[list[float]]  # of each target token
    greedy: list[str]
    # An output that repeats itself ends at so many times its source's tokens, and so many more.
    length_limit: tuple[int, int]

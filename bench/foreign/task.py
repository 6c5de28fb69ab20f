"""What both tools are told, and what they answer."""

from dataclasses import dataclass, field
from pathlib import Path

LANGUAGES = "en", "de", "uc"  # the last is German in upper case
SEGMENTER = "spm.128k.model"  # as M2M-100 calls its own


@dataclass(frozen=True)
class Task:
    texts: Path  # holds {train,test}.{raw,words,pieces}.LANGUAGE, and the segmenter of the pieces
    d_model: int
    pieces: int
    updates: int

    def file(self, part: str, form: str, language: str) -> Path:
        return self.texts / f"{part}.{form}.{language}"

    def files(self, part: str, form: str) -> list[Path]:
        return [self.file(part, form, language) for language in ("en", "de")]


@dataclass(frozen=True)
class Verdict:
    """What a program makes of the test text."""

    log_probabilities: list[list[float]]  # of each target token
    greedy: list[str]
    # An output that repeats itself ends at so many times its source's tokens, and so many more.
    length_limit: tuple[int, int]
    options: list[str] = field(default_factory=list)  # with which attend translate does the same

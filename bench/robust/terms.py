"""A glossary that is taken from references, and how often a translation uses it."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from common import run

from robust.translators import saved


def words_in(line: str) -> list[str]:
    return re.findall(r"\w+", line.lower())


def glossary_of(
    sources: Sequence[str], references: Sequence[str], size: int, *training: object
) -> dict[str, str]:
    """Random long words that occur 2 to 10 times, and mostly have the same translation."""
    sides = [[words_in(line) for line in side] for side in (sources, references)]
    files = [saved(f"words.{n}", [" ".join(w) for w in side]) for n, side in enumerate(sides)]
    rows = run("attend", "align", *files, "--train", *training).stdout.splitlines()
    linked: dict[str, Counter[str]] = defaultdict(Counter)
    for source, target, row in zip(*sides, rows, strict=True):
        for link in row.split():
            i, j = map(int, link.split("-"))
            linked[source[i]][target[j]] += 1
    counts = Counter(word for line in sides[0] for word in line)
    terms = {}
    for term, translations in linked.items():
        translation, times = translations.most_common(1)[0]
        is_long = min(len(term), len(translation)) >= 5 and f"{term}{translation}".isalpha()
        if is_long and 2 <= counts[term] <= 10 and times > counts[term] / 2:
            terms[term] = translation
    return dict(random.Random(1).sample(sorted(terms.items()), size))


def shares_used(
    glossary: dict[str, str], sources: Sequence[str], outputs: Sequence[str]
) -> tuple[float, float]:
    """As it is, and also inflected: with up to two letters less, and then up to three more."""
    exact = inflected = occurrences = 0
    for source, output in zip(sources, outputs, strict=True):
        words = words_in(output)
        for term, times in Counter(w for w in words_in(source) if w in glossary).items():
            wanted = glossary[term]
            form = re.compile(re.escape(wanted[: max(4, len(wanted) - 2)]) + r"\w{0,5}")
            forms = [w for w in words if form.fullmatch(w) and len(w) <= len(wanted) + 3]
            occurrences += times
            exact += min(times, words.count(wanted))
            inflected += min(times, len(forms))
    return 100 * exact / occurrences, 100 * inflected / occurrences

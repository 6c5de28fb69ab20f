"""What must come through a translation: tags, addresses, format strings, emoji and numbers."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

# Each differs in its form from all that data/stream/noise/invented_text.cpp makes.
ADDRESSES = [
    "ftp://files.{w}.org/pub/{w}-{n}.tar.gz",
    "https://{w}.example.ac.uk/~{w}/{w}.aspx?id={n}",
    "https://docs.{w}.com/v{n}.{n}/{w}%20{w}",
    "http://10.0.{n}.7/{w}",
    "https://{w}.net/?{w}={n}",
    "{w}+{w}@mail.{w}.de",
    "mailto:{w}@{w}.com",
    "https://www.{w}.gov/{w}/{n}/{w}/{n}/{w}.json",
]
FORMATS = [
    "%({w})s",
    "%@",
    "%.2f",
    "%lld",
    "%03d",
    "{{0:N2}}",
    "{{{{ {w}.{w} }}}}",
    "%{{{w}}}",
    "${w}_id",
]
EMOJI = ["👩🏽‍🚀", "🇫🇷", "❤️", "👨‍👩‍👧", "🤷‍♀️", "1️⃣", "🥲", "✅", "🫶🏿"]
WORDS = ["shop", "kitten", "wiki", "login", "zebra", "cart", "photos", "blog", "inbox", "yoga"]
WORDS += ["pixel", "tracker", "quiz", "admin"]


def planted(lines: Sequence[str], forms: Sequence[str], count: int) -> list[tuple[str, str]]:
    """Returns sentences with something between two of their words, each with that something."""
    draw = random.Random(forms[0])

    def filled(blank: re.Match[str]) -> str:
        return draw.choice(WORDS) if blank[0] == "{w}" else str(draw.randrange(250))

    result = []
    for line in draw.sample([line for line in lines if 5 <= len(line.split()) <= 40], count):
        item = re.sub(r"\{[wn]\}", filled, draw.choice(forms))
        item = item.replace("{{", "{").replace("}}", "}")
        words = line.split()
        words.insert(draw.randrange(1, len(words)), item)
        result.append((" ".join(words), item))
    return result


def with_other_numbers(lines: Sequence[str], count: int) -> list[tuple[str, str]]:
    """Returns sentences in which a number has become a random one of 3 to 8 digits."""
    draw = random.Random(1)
    number = re.compile(r"(?<=[a-zA-Z] )\d+(?=[ ,.]( |$|[a-z]))")
    result = []
    for line in draw.choices([line for line in lines if number.search(line)], k=count):
        digits = str(draw.randrange(100, 10 ** draw.randint(3, 8)))
        result.append((number.sub(digits, line, count=1), digits))
    return result


def share_copied(items: Sequence[tuple[str, str]], outputs: Sequence[str]) -> float:
    """A number may have got spaces between its groups of digits."""
    copied = 0
    for (source, item), output in zip(items, outputs, strict=True):
        pattern = (
            r"\s?".join(item) + r"(?!\d)" if item.isdigit() else re.escape(item) + r"(?![\w/])"
        )
        copied += len(re.findall(r"(?<!\w)" + pattern, output)) == len(
            re.findall(r"(?<!\w)" + pattern, source)
        )
    return 100 * copied / len(items)


def elements(line: str) -> list[tuple[str, str]] | None:
    """The path and the text of each element, or None if the line is not well-formed."""

    def below(parent: ElementTree.Element, path: str) -> list[tuple[str, str]]:
        found = []
        for child in parent:
            found.append((f"{path}/{child.tag}", "".join(child.itertext()).strip()))
            found += below(child, f"{path}/{child.tag}")
        return found

    try:
        return below(ElementTree.fromstring(f"<line>{line}</line>"), "")
    except ElementTree.ParseError:
        return None


def without_tags(line: str) -> str:
    return re.sub(r"<[^<>]*>", "", line)


def keeps_tags(source: str, output: str) -> bool:
    before, after = elements(source), elements(output)
    if before is None or after is None:
        return False
    return Counter(path for path, _ in before) == Counter(path for path, _ in after)


def contents_of_tags(
    outputs: Sequence[str], references: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Pairs the n-th element of each path with the reference's. A missing one has no text."""
    ours, theirs = [], []
    for output, reference in zip(outputs, references, strict=True):
        unused = elements(output) or []
        for path, text in elements(reference) or []:
            match = next((element for element in unused if element[0] == path), None)
            if match:
                unused.remove(match)
            ours.append(match[1] if match else "")
            theirs.append(text)
    return ours, theirs

"""Boilerplate is text that a shop puts before or after most of its titles, such as "| Kitchen Store"."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import TypeVar

import numpy as np

from scrapy_entityres.products.titles.parser import TitleParser
from scrapy_entityres.runtime.arrays import Array, Ragged
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.normalize import normalize, squash

T = TypeVar("T")

# A separator is a dash or the like between spaces, or a bar. A pattern that starts with a set is searched faster.
_SEPARATOR = re.compile(r"([\s|｜](?:(?<=\s)(?:[-–—:/•·»]{1,2}\s|[|｜]\s?)|(?<!\s)\s?))")
_MAY_SPLIT = re.compile(r"[-–—:/•·»|｜](?:\s|(?<=[|｜]))").search
_SAMPLE = 500
_LEAST_TITLES = 4
_LEAST_SHARE = 0.2
_OWN_NAMES = Memo[str, tuple[str, str]](lambda source: (squash(source), squash(source.partition(".")[0])), 10_000)


def learn_boilerplate(
    titles: Sequence[str], sources: Array, source_names: Sequence[str], parser: TitleParser
) -> dict[str, list[str]]:
    """For each source, the normalised segments that it repeats and that the other sources hardly use."""
    places = Ragged.sized(np.bincount(sources, minlength=len(source_names)), np.argsort(sources, kind="stable"))
    samples = {
        name: set(map(titles.__getitem__, _sample(places.row(number).tolist())))
        for number, name in enumerate(source_names)
    }
    keys = Memo(normalize)
    everyone = _sample([(source, title) for source, sample in samples.items() for title in sorted(sample)], 4 * _SAMPLE)
    learned = {}
    for source, sample in samples.items():
        counts = Counter(key for title in filter(_MAY_SPLIT, sample) for key in _segments(title))
        repeated = [key for key, count in counts.items() if count >= max(_LEAST_TITLES, _LEAST_SHARE * len(sample))]
        others = [keys[title] for name, title in everyone if name != source] if repeated else []
        own = [key for key in repeated if _is_own(key, counts[key] / len(sample), others, parser)]
        if own:
            learned[source] = sorted(own)
    return learned


def strip_boilerplate(title: str, source: str, segments: Collection[str]) -> str:
    """The title without the source's repeated segments and without a last segment that is the source's name."""
    if not _MAY_SPLIT(title) or len(parts := _SEPARATOR.split(title)) == 1:
        return title
    last = squash(parts[-1])
    if len(last) > 3 and last in _OWN_NAMES[source]:
        parts = parts[:-2]
    elif not segments:
        return title
    kept = [place for place in range(0, len(parts), 2) if not segments or normalize(parts[place]) not in segments]
    return "".join(parts[place - 1] * (place > kept[0]) + parts[place] for place in kept) if kept else title


def _sample(values: list[T], size: int = _SAMPLE) -> list[T]:
    return values[:: len(values) // size + 1]


def _segments(title: str) -> set[str]:
    parts = _SEPARATOR.split(title)[::2]
    return set(filter(None, map(normalize, parts))) if len(parts) > 1 else set()


def _is_own(key: str, share: float, others: list[str], parser: TitleParser) -> bool:
    parsed = parser.read(key)
    # "Refurbished", "Black" and "500 ml" describe the goods even when a shop has little else.
    if any(kind == "condition" for kind, _ in parsed.attributes) or (
        parsed.attributes and len(parsed.words) <= len(parsed.attributes) + 1
    ):
        return False
    if not others:
        return share > 0.9
    return sum(key in other for other in others) / len(others) < share / 10

"""The text that a shop puts before or after most of its titles, such as "| Kitchen Store"."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from scrapy_entityres.normalize.text import normalize, squash
from scrapy_entityres.normalize.titles import TitleReader
from scrapy_entityres.profiles.product.listings import Entry

_SEPARATOR = re.compile(r"(\s[-–—:/•·»]{1,2}\s|\s?[|｜]\s?)")
_SAMPLE = 2000
_LEAST_TITLES = 4
_LEAST_SHARE = 0.2


def learn_boilerplate(entries: Sequence[Entry], reader: TitleReader) -> dict[str, list[str]]:
    """For each source, the normalised segments that it repeats and that the other sources hardly use."""
    titles: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in entries:
        titles[entry.source][entry.name] = entry.title
    samples = {}
    for source, by_name in titles.items():
        names = sorted(by_name)
        samples[source] = {by_name[name] for name in names[:: len(names) // _SAMPLE + 1]}
    learned = {}
    for source, sample in samples.items():
        counts = Counter(key for title in sample for key in _segments(title))
        repeated = [key for key, count in counts.items() if count >= max(_LEAST_TITLES, _LEAST_SHARE * len(sample))]
        others = [title for name, each in samples.items() if name != source for title in each] if repeated else []
        others = list(map(normalize, others[:: len(others) // _SAMPLE + 1]))
        own = [key for key in repeated if _is_own(key, counts[key] / len(sample), others, reader)]
        if own:
            learned[source] = sorted(own)
    return learned


def strip_boilerplate(title: str, source: str, segments: Collection[str]) -> str:
    """The title without the source's repeated segments and without a last segment that is the source's name."""
    parts = _SEPARATOR.split(title)
    if len(parts) == 1:
        return title
    last = squash(parts[-1])
    if len(last) > 3 and last in (squash(source), squash(source.partition(".")[0])):
        parts = parts[:-2]
    kept = [place for place in range(0, len(parts), 2) if not segments or normalize(parts[place]) not in segments]
    return "".join(parts[place - 1] * (place > kept[0]) + parts[place] for place in kept) if kept else title


def _segments(title: str) -> set[str]:
    parts = _SEPARATOR.split(title)[::2]
    return set(filter(None, map(normalize, parts))) if len(parts) > 1 else set()


def _is_own(key: str, share: float, others: list[str], reader: TitleReader) -> bool:
    said = reader.read(key)
    # "Refurbished", "Black" and "500 ml" describe the goods even when a shop has little else.
    if any(kind == "condition" for kind, _ in said.traits) or (said.traits and len(said.words) <= len(said.traits) + 1):
        return False
    if not others:
        return share > 0.9
    return sum(key in other for other in others) / len(others) < share / 10

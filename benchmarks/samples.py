"""The runs that the scorer is fitted on: each labelled set in several shapes, and invented shops.

A run's own figures (overlap, repeats, rarity) are features, so the fit must see them vary within each set.
Otherwise it would learn to recognise the set from them.
"""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from labelled import Labelled, Row

_OPTIONAL = ("description", "price", "brand", "mpn")
_PADDING = [
    "great value",
    "top quality",
    "ships today",
    "gift idea",
    "our pick",
    "home and garden",
    "retail",
    "original",
]


def shapes(whole: Labelled, rng: random.Random) -> Iterator[tuple[Labelled, float]]:
    """Variations of a set, each with its share of the set's weight."""
    yield whole, 0.3
    yield _without(whole, "source"), 0.1
    yield _without(whole, *_OPTIONAL), 0.1
    yield _without(_thinned(whole, rng, 1, 0.5), "source", "description"), 0.05
    yield _thinned(whole, rng, 1, 0.6), 0.1
    yield _without(_thinned(whole, rng, 1, 0.3), "description"), 0.07
    yield _matched_only(whole), 0.08
    yield _scattered(whole, rng), 0.08
    yield _wordy(_thinned(whole, rng, min(1, 3000 / len(whole.rows)), 0.9), rng), 0.1
    yield _wordy(_thinned(_matched_only(whole), rng, 0.3, 0.8), rng), 0.07
    for _ in range(12):
        small = _thinned(whole, rng, min(1, rng.choice([30, 80, 250]) / len(whole.rows) * 2), rng.uniform(0.5, 1), True)
        yield _without(small, *rng.sample(_OPTIONAL, rng.randint(0, 4))), 0.01


def invented_shops(titles: list[Row], rng: random.Random) -> Iterator[tuple[Labelled, float]]:
    """Real catalogue titles, reworded at random for several shops. Their siblings are the hard non-matches."""
    ordered = sorted({row["title"].lower() for row in titles if row.get("title")})
    for products, shops, most, priced, named in [
        (5000, 25, 10, True, True), (4000, 8, 5, False, True), (3000, 3, 3, True, True), (3000, 2, 2, False, True),
        (2500, 6, 4, True, False), (2500, 4, 2, False, False), (300, 4, 3, True, True), (300, 2, 2, False, True),
    ]:  # fmt: skip
        # Runs of neighbours in alphabetical order bring a product's siblings with it.
        starts = [rng.randrange(len(ordered) - 6) for _ in range(products // 3)]
        chosen = sorted({ordered[start + step] for start in starts for step in range(rng.choice([1, 1, 2, 5, 6]))})
        rows: list[Row] = []
        truth = {}
        for title in chosen:
            family = random.Random(title[:12]).lognormvariate(3, 1.2)
            price = family * rng.lognormvariate(0, rng.choice([0.05, 0.3, 1]))
            for shop in rng.sample(range(shops), rng.randint(1, most)):
                row = {"id": str(len(rows)), "source": f"s{shop}" if named else "all", "title": _reword(title, rng)}
                rows.append(row | ({"price": round(price * rng.lognormvariate(0, 0.1), 2)} if priced else {}))
                truth[row["id"]] = title
        yield Labelled("invented", rows, truth), 1 / 8


def _reword(title: str, rng: random.Random) -> str:
    words = title.split()
    plain = [place for place, word in enumerate(words) if word.isalpha() and len(word) > 3]
    if len(plain) > 2 and rng.random() < 0.45:
        place = rng.choice(plain[1:])
        word, cut = words[place], rng.randrange(2, len(words[place]))
        words[place] = rng.choice(["", "", word[:cut] + word[cut + 1 :], word[: max(cut, 4)]])
    if len(words) > 2 and rng.random() < 0.35:
        cut = rng.randrange(1, len(words))
        words = words[cut:] + words[:cut]
    if rng.random() < 0.15:
        words.append(rng.choice(_PADDING))
    return " ".join(filter(None, words))


def _without(labelled: Labelled, *names: str) -> Labelled:
    blank = {"source": "all"} if "source" in names else {}
    rows = [{key: value for key, value in row.items() if key not in names} | blank for row in labelled.rows]
    return replace(labelled, rows=rows)


def _thinned(labelled: Labelled, rng: random.Random, entities: float, records: float, runs: bool = False) -> Labelled:
    """A share of the entities and then of their records. With `runs`, alphabetical neighbours stay together."""
    titles = {labelled.truth[row["id"]]: row.get("title", "").lower() for row in labelled.rows}
    ordered = sorted(titles, key=titles.__getitem__)
    step = 8 if runs else 1
    kept = {e for at in range(0, len(ordered), step) if rng.random() < entities for e in ordered[at : at + step]}
    rows = [row for row in labelled.rows if labelled.truth[row["id"]] in kept and rng.random() < records]
    return replace(labelled, rows=rows)


def _matched_only(labelled: Labelled) -> Labelled:
    sources = defaultdict(set)
    for row in labelled.rows:
        sources[labelled.truth[row["id"]]].add(row["source"])
    return replace(labelled, rows=[row for row in labelled.rows if len(sources[labelled.truth[row["id"]]]) > 1])


def _wordy(labelled: Labelled, rng: random.Random) -> Labelled:
    """Marketplace titles, which run on into the description."""
    rows = []
    for row in _without(labelled, "brand", "mpn").rows:
        words = row.get("description", "").split() or rng.choice(labelled.rows).get("title", "").split()[2:]
        start = rng.randint(0, len(words) // 2)
        more = [word for word in words[start : start + rng.choice([0, 6, 12, 20])] if word.isalpha()]
        rows.append(row | {"title": " ".join([row.get("title", ""), *more])})
    return replace(labelled, rows=rows)


def _scattered(labelled: Labelled, rng: random.Random) -> Labelled:
    """Each shop cut into many small ones, which overlap little."""
    rows = [row | {"source": f"{row['source']}{rng.randrange(15)}"} for row in labelled.rows]
    return _without(replace(labelled, rows=rows), "description")


def rival_grocers(titles: list[Row], rng: random.Random) -> Iterator[tuple[Labelled, float]]:
    """A few brands' whole ranges, in shops that each write their own titles. Only the best of several is the match."""
    ranges: dict[str, set[str]] = defaultdict(set)
    for row in titles:
        if row.get("brand") and row.get("title"):
            ranges[row["brand"]].add(row["title"].lower())
    brands = sorted(brand for brand, each in ranges.items() if len(each) > 2)
    runs = [(3, 0.8, True), (2, 1, True), (2, 0.9, False), (4, 0.6, True), (3, 0.4, False), (6, 0.3, True)]
    for shops, stocked, priced in runs:
        freedom = [rng.choice([0.03, 0.15, 0.3]) for _ in range(shops - 1)] + [0.3]
        rows: list[Row] = []
        truth = {}
        for brand in rng.sample(brands, 150):
            chosen = sorted(ranges[brand])[: rng.choice([2, 5, 12])]
            fillers = [
                word for title in rng.sample(titles, 3) for word in title.get("title", "").split() if word.isalpha()
            ]
            level = rng.lognormvariate(2, 0.8)
            for title in chosen:
                price = level * rng.lognormvariate(0, 0.3)
                for shop in (shop for shop in range(shops) if rng.random() < stocked):
                    words = [word for word in title.split() if not word.isalpha() or rng.random() > freedom[shop]]
                    for word in (word for word in fillers[:8] if rng.random() < freedom[shop]):
                        words.insert(rng.randint(min(1, len(words)), len(words)), word)
                    row = {"id": str(len(rows)), "source": f"s{shop}", "title": " ".join(words), "brand": brand}
                    rows.append(row | ({"price": round(price * rng.lognormvariate(0, 0.2), 2)} if priced else {}))
                    truth[row["id"]] = title
        yield Labelled("grocers", rows, truth), 1 / len(runs)

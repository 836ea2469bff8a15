"""Each labelled set is stretched into many runs, by what real runs vary in.

A run's own statistics, such as overlap, repeats and rarity, are features. The fit must see them vary within each set,
or it would learn to recognise the set from them.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from string import ascii_lowercase
from zlib import crc32

from labelled import Labelled, Row

from scrapy_entityres.products.pricing.prices import Notation, read_terms
from scrapy_entityres.products.titles.tokens import is_code
from training.invented import PADDING
from training.siblings import with_ranges, with_siblings

_OPTIONAL = ("description", "price", "brand", "mpn", "size")
_PART = 1800
_SMALL_RUNS = 21
# A copy of a record has the record's id, this mark and a number.
COPY = "#copy"


def shapes(whole: Labelled, rng: random.Random) -> list[tuple[Labelled, float]]:
    """Give variations of a set, each with its share of the set's weight. The first is the set itself."""
    found = list(_shapes(whole, rng))
    total = sum(weight for _, weight in found)
    return [(labelled, weight / total) for labelled, weight in found]


def _shapes(whole: Labelled, rng: random.Random) -> Iterator[tuple[Labelled, float]]:
    if any("source" not in row for row in whole.rows):
        pile, named = _without(whole, "source"), _dealt_to_shops(whole, rng, 8)
        yield pile, 0.7
        yield _thinned(pile, rng, 0.6), 0.25
        yield _damaged(pile, rng), 0.15
        yield _part(named, rng), 0.05
    else:
        named = whole
        yield whole, 0.22
        yield _without(_part(_matched_only(whole), rng), "source"), 0.05
    yield _without(_part(named, rng), "source", *rng.sample(_OPTIONAL, 2)), 0.06
    yield _without(_part(named, rng), *_OPTIONAL), 0.06
    yield _repriced(_thinned(_part(named, rng), rng, 0.5), rng), 0.06
    yield _repriced(_with_keywords(_part(named, rng, 2 * _PART), rng), rng), 0.08
    yield _with_house_brands(_part(named, rng), rng), 0.04
    yield _without(_part(_matched_only(named), rng), *rng.sample(_OPTIONAL, 1)), 0.06
    yield _dealt_to_shops(_part(named, rng), rng, 20), 0.05
    yield _damaged(_part(named, rng), rng), 0.06
    yield _damaged(_part(_matched_only(named), rng), rng), 0.05
    yield _without(_damaged(_part(_matched_only(named), rng), rng), "source"), 0.04
    yield _lopsided(_part(named, rng, 2 * _PART), rng), 0.04
    yield _with_part_numbers(_lopsided(_part(named, rng, 2 * _PART), rng), rng), 0.07
    yield _damaged(_branched(_part(_matched_only(named), rng, 900), rng), rng), 0.09
    yield _unspaced(_part(named, rng, 1200)), 0.03
    yield _one_shop(named, rng), 0.06
    yield with_ranges(_part(_one_shop(named, rng), rng, 250), rng), 0.03
    yield with_siblings(_part(_matched_only(named), rng, 1200), rng, 0.15), 0.07
    for number in range(_SMALL_RUNS):
        small = _part(_matched_only(named) if number % 2 else named, rng, rng.choice([2, 4, 10, 30, 80, 160, 160]))
        small = _without(_thinned(small, rng, rng.uniform(0.6, 1.2)), *rng.sample(_OPTIONAL, rng.randint(0, 5)))
        small = _without(small, "source") if number % 7 == 0 else small
        yield with_siblings(small, rng, 0.25), 0.16 / _SMALL_RUNS * min(len(small.rows) / 60, 2)


def _with_rows(labelled: Labelled, rows: list[Row]) -> Labelled:
    return replace(labelled, rows=rows)


def _without(labelled: Labelled, *names: str) -> Labelled:
    one_source = {"source": "all"} if "source" in names else {}
    return _with_rows(
        labelled, [{k: v for k, v in row.items() if k not in names} | one_source for row in labelled.rows]
    )


def _part(labelled: Labelled, rng: random.Random, size: int = _PART) -> Labelled:
    """Take the products that share some words, as a crawl of a few categories would, so that siblings stay together."""
    by_word: dict[str, dict[str, None]] = defaultdict(dict)
    for row in labelled.rows:
        for word in row.get("title", "").lower().split():
            by_word[word[:5]][labelled.truth[row["id"]]] = None
    words = [word for word, entities in by_word.items() if len(entities) <= max(size // 12, 2)]
    sizes, chosen, total = Counter(labelled.truth[row["id"]] for row in labelled.rows), set[str](), 0
    for word in sorted(words, key=lambda word: rng.expovariate(len(by_word[word]) ** 1.5)):
        if total >= size:
            break
        total += sum(sizes[entity] for entity in by_word[word] if entity not in chosen)
        chosen.update(by_word[word])
    return _with_rows(labelled, [row for row in labelled.rows if labelled.truth[row["id"]] in chosen])


def _thinned(labelled: Labelled, rng: random.Random, share: float) -> Labelled:
    return _with_rows(labelled, [row for row in labelled.rows if rng.random() < share])


def _matched_only(labelled: Labelled) -> Labelled:
    sizes = Counter(labelled.truth[row["id"]] for row in labelled.rows)
    return _with_rows(labelled, [row for row in labelled.rows if sizes[labelled.truth[row["id"]]] > 1])


def _dealt_to_shops(labelled: Labelled, rng: random.Random, shops: int) -> Labelled:
    """Deal each product's offers to different shops, of which the first few are the largest."""
    orders: dict[str, list[int]] = defaultdict(lambda: sorted(range(shops), key=lambda n: rng.expovariate(1 / (n + 2))))
    rows = []
    for row in rng.sample(labelled.rows, len(labelled.rows)):
        if free := orders[labelled.truth[row["id"]]]:
            rows.append(row | {"source": f"shop{free.pop(0)}"})
    return _with_rows(labelled, rows)


def _branched(labelled: Labelled, rng: random.Random) -> Labelled:
    """Turn each shop into several that share most of its range, as chains do that copy one supplier's titles."""
    rows, truth = [], {}
    for branch in range(rng.randint(3, 4)):
        for row in (row for row in labelled.rows if rng.random() < 0.6):
            rows.append(row | {"id": f"{row['id']}{COPY}{branch}", "source": f"{row['source']}{branch}"})
            truth[rows[-1]["id"]] = labelled.truth[row["id"]]
    return replace(labelled, rows=rows, truth=truth)


def _one_shop(labelled: Labelled, rng: random.Random) -> Labelled:
    """Take one shop's catalogue, which lists each product once."""
    source = rng.choice(labelled.rows)["source"]
    once = {labelled.truth[row["id"]]: row for row in labelled.rows if row["source"] == source}
    return _without(_part(_with_rows(labelled, list(once.values())), rng), "source")


def _lopsided(labelled: Labelled, rng: random.Random) -> Labelled:
    """Set a small shop against a large one, which lacks half of its products but has their siblings."""
    sources = Counter(row["source"] for row in labelled.rows)
    large, rows = sources.most_common(1)[0][0], []
    fates: dict[str, float] = defaultdict(rng.random)
    for row in labelled.rows:
        fate = fates[labelled.truth[row["id"]]]
        if fate > 0.2 if row["source"] == large else fate < 0.35:
            rows.append(row)
    return _with_rows(labelled, rows)


def _with_part_numbers(labelled: Labelled, rng: random.Random) -> Labelled:
    """Give most offers a part number: the code that their product's titles share, or a number of the shop's own."""
    codes: dict[str, Counter[str]] = defaultdict(Counter)
    for row in labelled.rows:
        words = (word for word in row.get("title", "").split() if len(word) > 5 and word.isascii())
        codes[labelled.truth[row["id"]]].update(word for word in words if is_code(word.lower()))
    rows = []
    for row in labelled.rows:
        found = codes[labelled.truth[row["id"]]]
        code = max(found, key=lambda word: (found[word], len(word)), default="")
        if code and "mpn" not in row and rng.random() < 0.8:
            title = " ".join(word for word in row.get("title", "").split() if word != code or rng.random() < 0.5)
            rows.append(
                row | {"mpn": code if rng.random() < 0.92 else str(rng.randrange(10**4, 10**7)), "title": title}
            )
        else:
            rows.append(row)
    return _with_rows(labelled, rows)


def _repriced(labelled: Labelled, rng: random.Random) -> Labelled:
    """Give each shop its own price level and its own scatter around that, as wholesalers and marketplaces have."""
    habits = defaultdict(lambda: (rng.lognormvariate(0, 0.7), rng.choice([0, 0.1, 0.3, 0.5])))
    rows = []
    for row in labelled.rows:
        level, scatter = habits[row["source"]]
        price = read_terms(row.get("price"), Notation()).price.amount
        rows.append(row | {"price": round(float(price) * level * rng.lognormvariate(0, scatter), 2)} if price else row)
    return _with_rows(labelled, rows)


def _with_keywords(labelled: Labelled, rng: random.Random) -> Labelled:
    """Let one shop's sellers each write their own title, which drops some words and adds many."""
    shop = rng.choice(labelled.rows)["source"]
    words = [word for row in labelled.rows for word in row.get("title", "").split()[1:] if word.isalpha()]
    rows = []
    for row in labelled.rows:
        if row["source"] == shop and words:
            own = [word for word in row.get("title", "").split() if rng.random() < 0.8]
            for word in rng.choices(words, k=rng.choice([0, 1, 2, 4, 8, 14])):
                own.insert(rng.randint(len(own) // 2, len(own)), word)
            row = {name: value for name, value in row.items() if name != "brand"} | {"title": " ".join(own)}
        rows.append(row)
    return _with_rows(labelled, rows)


def _with_house_brands(labelled: Labelled, rng: random.Random) -> Labelled:
    """Let each shop sell some of the products under its own brand, which makes them products of its own."""
    brands = defaultdict(lambda: "".join(rng.sample(ascii_lowercase, 7)))
    is_own: dict[str, bool] = defaultdict(lambda: rng.random() < 0.15)
    rows, truth = [], dict(labelled.truth)
    for row in labelled.rows:
        words = row.get("title", "").split()
        if is_own[truth[row["id"]]] and not any(map(is_code, words)):
            title = " ".join([brands[row["source"]], *words[1:]])
            row = {name: row[name] for name in ("source", "price", "size") if name in row} | {
                "title": title,
                "id": f"sibling {row['id']}",
            }
            truth[row["id"]] = f"{truth[row['id'].removeprefix('sibling ')]} of {row['source']}"
        rows.append(row)
    return replace(labelled, rows=rows, truth=truth)


def _unspaced(labelled: Labelled) -> Labelled:
    """Write the titles in a script without spaces, with a Hangul syllable for every two letters."""

    def syllables(word: str) -> str:
        return "".join(chr(0xAC00 + crc32(word[at : at + 2].encode()) % 11_000) for at in range(0, len(word), 2))

    rows = []
    for row in _without(labelled, "brand", "description").rows:
        words = row.get("title", "").lower().split()
        rows.append(row | {"title": "".join(syllables(w) if w.isalpha() and len(w) > 2 else f" {w} " for w in words)})
    return _with_rows(labelled, rows)


def _damaged(labelled: Labelled, rng: random.Random) -> Labelled:
    """Let each shop cut its titles off, pad them with keywords, or drop, join, shorten or misspell their words."""
    habits: dict[str, str] = defaultdict(
        lambda: rng.choice(["cut", "cut", "terse", "joined", "shortened", "misspelt", "padded"])
    )
    rows = []
    for row in labelled.rows:
        title, habit = row.get("title", ""), habits[row["source"]]
        words = title.split()
        if habit == "cut":
            title = title[: max(18, int(len(title) * 0.6))]
        elif habit == "terse":
            title = " ".join(word for word in words if not word.isalpha() or rng.random() < 0.7) or title
        elif habit == "joined":
            title = "".join(word + " " * (rng.random() < 0.6) for word in words)
        elif habit == "shortened":
            title = " ".join(
                word[: rng.randint(3, 5)] if word.isalpha() and rng.random() < 0.4 else word for word in words
            )
        elif habit == "misspelt":
            title = "".join(
                letter * rng.choice([0, 2]) if letter.isalpha() and rng.random() < 0.05 else letter for letter in title
            )
        else:
            more = row.get("description", "").split() or rng.choice(labelled.rows).get("title", "").split()[2:]
            more = [word for word in more[rng.randint(0, len(more) // 2) :] if word.isalpha()][
                : rng.choice([0, 3, 6, 12])
            ]
            title = " ".join([title, *more, *rng.sample(PADDING, rng.randint(0, 1))])
        rows.append(row | {"title": title})
    return _with_rows(labelled, rows)

"""The `organization` profile matches companies, shops, schools and other organisations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz

from scrapy_entityres.config import Config
from scrapy_entityres.matching.blocking import Texts
from scrapy_entityres.matching.blocking.rare_keys import RareKeys
from scrapy_entityres.matching.scoring.competition import discount_outranked
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.products.vocabulary import own_noise
from scrapy_entityres.profiles.organization.addresses import compare_addresses, in_two_towns, on_two_streets
from scrapy_entityres.profiles.organization.fields import FieldReader, MatchFields
from scrapy_entityres.profiles.organization.names import characters_swapped, compare_names, name_conflict
from scrapy_entityres.profiles.plain import Comparison, PlainListings, PlainProfile, PlainScorer, texts_of
from scrapy_entityres.records import names
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.arrays import Array
from scrapy_entityres.text.addresses import HAS_UNSPACED
from scrapy_entityres.text.normalize import words_of

# What each piece of evidence adds to the log odds, and how it is told.
_EVIDENCE = {
    "name_within": (5.0, "{:.0%} of the shorter name is in the longer"),
    "name_whole": (3.0, "{:.0%} of the longer name is in the shorter"),
    "name_same": (1.5, "The names are the same, legal forms aside"),
    "short_form": (3.5, "One name is a short form of the other"),
    "names_diverge": (-1.5, "Each name has a part that the other lacks"),
    "personal": (-3.5, "The name is too short to tell by"),
    "same_address": (4.5, "The street and the house number agree"),
    "same_street": (0.5, "The street agrees"),
    "other_address": (-3.5, "The addresses differ"),
    "other_unit": (-2.0, "The room or suite differs"),
    "same_phone": (3.0, "A phone number agrees"),
    "other_phone": (-1.0, "The phone numbers differ"),
    "other_town": (-3.5, "The postcode or the city differs"),
}
_WEIGHTS = np.array([weight for weight, _ in _EVIDENCE.values()])
_BIAS = -7.0
_CLEAR_LEAD = 0.4
_DOUBTFUL = -0.5
_LEAST_NAME = 0.15


class OrganizationProfile(PlainProfile[MatchFields]):
    """This profile matches an organisation by its name, address and phones."""

    reason = "fields"
    naming = names.ORGANIZATIONS
    matched_roles = ("title", "company", "address", "phone", "postcode", "city")
    default_blockers = (RareKeys(30),)

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._reader = FieldReader(own_noise(config.vocabulary))
        self._ignores_address = "address" in config.ignore_variants

    def match_fields(self, record: Record) -> MatchFields:
        fields = self._reader.read(record.roles)
        return fields._replace(name=fields.name._replace(branch="")) if self._ignores_address else fields

    def exact_keys(self, listings: PlainListings[MatchFields]) -> Iterable[tuple[int, str]]:
        return [*super().exact_keys(listings), *self._name_keys(listings)]

    def exact_links(
        self, listings: PlainListings[MatchFields], sees_labels: bool = True
    ) -> Iterable[tuple[str, Sequence[int]]]:
        yield from super().exact_links(listings)
        by_name = defaultdict(list)
        for listing, name in self._name_keys(listings):
            by_name[name].append(listing)
        yield from (("title", group) for group in by_name.values() if len(group) > 1)

    def _name_keys(self, listings: PlainListings[MatchFields]) -> Iterable[tuple[int, str]]:
        """With addresses ignored, the name is an exact key. A chain has more branches than a blocker would pair."""
        fields = listings.fields if self._ignores_address else []
        return (
            (n, f"name {each.name.text}") for n, each in enumerate(fields) if each.name.text and not _is_personal(each)
        )

    def is_distinctive(self, fields: Sequence[MatchFields]) -> Array:
        """A record with nothing but an address stands for that address."""
        return np.array([_is_named(each) or _is_address(each) for each in fields], bool)

    def texts(self, fields: list[MatchFields]) -> Texts:
        keys = [" ".join(filter(None, (each.name.text, each.address.house, each.address.text))) for each in fields]
        return texts_of(keys, map(_words, fields))

    def scorer(self, listings: PlainListings[MatchFields], known: CorpusStatistics | None) -> "OrganizationScorer":
        return OrganizationScorer(listings, known, self._ignores_address)


class OrganizationScorer(PlainScorer[MatchFields]):
    """This scorer adds up the weights of the evidence on a pair, as log odds."""

    def __init__(
        self, listings: PlainListings[MatchFields], known: CorpusStatistics | None, ignores_address: bool
    ) -> None:
        super().__init__(listings, known)
        self._ignores_address = ignores_address

    def compare(self, left: Array, right: Array) -> Comparison:
        rows = map(self._evidence, left.tolist(), right.tolist())
        table = np.fromiter(rows, np.dtype((np.float32, len(_EVIDENCE))), len(left))
        odds = table @ _WEIGHTS + _BIAS
        features = dict(zip(_EVIDENCE, table.T, strict=True))
        if self._ignores_address:  # A source lists many branches, so no candidate competes with another.
            return Comparison(odds, features)
        weighed = discount_outranked(left, right, odds, self.sources)
        for pair, value in self._place_vague(left, right, odds).items():
            weighed[pair] = value
        return Comparison(weighed, features)

    def _place_vague(self, left: Array, right: Array, odds: Array) -> dict[int, float]:
        """Give new odds to the pairs of each listing without a street, so that it goes where its best match goes.

        It must neither bridge two branches, nor be kept out by the other names that its organisation goes by.
        """
        has_street = np.array([bool(each.address.street) for each in self.fields], bool)
        candidates = defaultdict(list)
        for pair in np.flatnonzero(has_street[left] != has_street[right]).tolist():
            vague, full = sorted((left[pair], right[pair]), key=has_street.__getitem__)
            candidates[vague].append((-odds[pair], full, pair))
        placed: dict[int, float] = {}
        for vague, ((_, best, first), *others) in ((vague, sorted(each)) for vague, each in candidates.items()):
            if odds[first] <= 0:
                continue
            with_best = {pair: _WEIGHTS @ self._evidence(best, other) + _BIAS for _, other, pair in others}
            elsewhere = [pair for pair, value in with_best.items() if value < 0 < odds[pair]]
            if elsewhere and odds[first] - odds[elsewhere[0]] < _CLEAR_LEAD:
                elsewhere = [first, *(pair for pair in with_best if odds[pair] > 0)]
            elif self.fields[vague].name.text == self.fields[best].name.text:
                placed |= {pair: min(odds[first], value) for pair, value in with_best.items() if value > 0}
                placed[first] = odds[first]
            placed |= dict.fromkeys(elsewhere, _DOUBTFUL)
        return placed

    def conflict(self, left: int, right: int) -> str | None:
        return name_conflict(self.fields[left].name, self.fields[right].name)

    def needs_review(self, left: int, right: int) -> bool:
        """Neighbours share an address, and the firms of one owner a phone."""
        found = dict(zip(_EVIDENCE, self._evidence(left, right), strict=True))
        swapped = 0 if found["short_form"] else characters_swapped(self.fields[left].name, self.fields[right].name)
        return found["name_within"] < _LEAST_NAME or swapped > bool(found["same_address"] or found["same_phone"])

    def explain(self, left: int, right: int) -> list[str]:
        found = zip(_EVIDENCE.values(), self._evidence(left, right), strict=True)
        lines = [f'Names compared as "{self.fields[left].name.text}" and "{self.fields[right].name.text}"']
        lines += [f"{sentence.format(value)} ({weight * value:+.1f})" for (weight, sentence), value in found if value]
        return lines + [f"Conflict: {each}" for each in [self.conflict(left, right)] if each]

    @cached_property
    def _rarity_of(self) -> dict[str, float]:
        return dict(zip(self.texts.vocabulary, self.idf.tolist(), strict=True))

    @cached_property
    def _hotlines(self) -> set[str]:
        """The phones that answer at several addresses."""
        seen = {(phone[-7:], each.address.house) for each in self.fields for phone in each.phones if each.address.house}
        return {phone for phone, houses in Counter(phone for phone, _ in seen).items() if houses > 2}

    def _evidence(self, left: int, right: int) -> tuple[float, ...]:
        one, other = self.fields[left], self.fields[right]
        within, whole, is_short_form = compare_names(one.name, other.name, self._rarity_of.__getitem__)
        same_address, same_street, other_address, other_unit = compare_addresses(one.address, other.address)
        if _is_address(one) and _is_address(other):
            within = whole = same_address and not other_unit
        same_phone = any(_is_one_phone(a, b) for a in one.phones for b in other.phones)
        other_postcode = one.postcode and other.postcode and one.postcode != other.postcode
        other_city = one.city and other.city and fuzz.partial_ratio(one.city, other.city) < 80
        if not (one.address.street and other.address.street):
            other_city = other_city or in_two_towns(one.address, other.address, one.city, other.city)
        elif (
            same_address
            and not same_phone
            and (
                (other_postcode and other_city)
                or on_two_streets(one.address, other.address)
                or in_two_towns(one.address, other.address)
            )
        ):
            same_address, other_address = False, True
        other_phone = bool(one.phones and other.phones) and not same_phone
        if self._ignores_address and one.name.text and other.name.text:
            other_address = other_unit = other_phone = other_postcode = other_city = False
        is_hotline = other_address and any(phone[-7:] in self._hotlines for phone in one.phones)
        return (
            *(within, whole, whole == 1, is_short_form, within < 0.75 and not is_short_form),
            _is_personal(one) and _is_personal(other) and not (same_phone or same_address),
            *(same_address, same_street, other_address, other_unit),
            *(same_phone and not is_hotline, other_phone),
            bool(other_postcode or other_city) and not (same_address or other_address or same_phone),
        )


def _words(fields: MatchFields) -> Iterable[str]:
    words = words_of(fields.name.text)
    if fields.address.text:
        words += [f"{fields.address.house}~{word}" for word in words_of(fields.address.text)]
    joined = fields.name.text.replace(" ", "")
    return dict.fromkeys([*words, *[f"^{joined[:5]}"] * bool(joined), *(f"+{phone[-7:]}~" for phone in fields.phones)])


def _is_personal(fields: MatchFields) -> bool:
    """Thousands of people share a name of two or three Chinese characters."""
    return len(fields.name.text) <= 3 and not fields.name.has_form and bool(HAS_UNSPACED(fields.name.text))


def _is_named(fields: MatchFields) -> bool:
    return bool(fields.name.text) and bool(fields.phones or fields.address.text or not _is_personal(fields))


def _is_address(fields: MatchFields) -> bool:
    return bool(fields.address.text) and not (fields.name.text or fields.phones)


def _is_one_phone(one: str, other: str) -> bool:
    """One may lack the code of the country or the area."""
    return one.endswith(other) or other.endswith(one) or (min(len(one), len(other)) > 8 and one[-9:] == other[-9:])

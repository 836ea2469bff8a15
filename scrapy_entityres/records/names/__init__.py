"""This package gives each record its name, `source:id`, by rules that never change.

A stored history and a user's decisions hang on these names, so a release that spelt one differently would orphan
them. That is why the package has its own copies of the text and barcode rules: those that matching uses keep
improving. `tests/released/record-names.json` holds names that every release must give.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from scrapy_entityres.records.names.spelling import barcodes, is_placeholder
from scrapy_entityres.records.names.spelling import words as words
from scrapy_entityres.records.names.urls import canonical_url, host
from scrapy_entityres.records.observations import Observation

Roles = dict[str, Any]
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Naming(NamedTuple):
    """A naming scheme says which roles describe one kind of record."""

    roles: tuple[str, ...]
    numbers_repeats: bool = False
    """Whether items that are alike in everything are separate records, as the lines of a log are."""

    def base_id(self, roles: Roles) -> tuple[str, str]:
        """Return the id that an item asks for, and its kind: "id", "sku", "url" or "hash"."""
        if "id" in roles and not is_placeholder(roles["id"]):
            return storable(roles["id"]), "id"
        if "sku" in roles and roles["sku"].strip("0") and not is_placeholder(roles["sku"]):
            return storable(roles["sku"]), "sku"
        if "url" in roles and (url := canonical_url(roles["url"])):
            return storable(url), "url"
        return digest(roles, (*self.roles, "description")), "hash"

    def suffix(self, roles: Roles) -> str:
        """Return what follows the `#` in the name of an item that shares its base id with a different one."""
        return digest(roles, (*self.roles, "sku", "url"))

    def is_alike(self, one: Roles, other: Roles) -> bool:
        return is_alike(one, other, (*self.roles, "sku", "url"))

    def disagree(self, observations: Sequence[Observation], id_kind: str) -> bool:
        """Tell whether one crawl showed different items under one base id. A change between crawls is an edit."""
        crawls: dict[tuple[int, str], list[Roles]] = defaultdict(list)
        for each in observations if len(observations) > 1 else ():
            crawls[each.run, each.seen_at[:10] if each.is_dated else ""].append(each.roles)
        for crawl in crawls.values():
            stated = ({_spelling(roles, role) for roles in crawl} - {None} for role in self.roles)
            if _has_unrelated(next(stated)) if id_kind == "id" else any(len(values) > 1 for values in stated):
                return True
        return False


PRODUCTS = Naming(("title", "brand", "gtin", "mpn", "size", "colour", "condition", "author", "format"))
ORGANIZATIONS = Naming(("title", "company", "address", "phone", "postcode", "city"))
RECORDS = Naming(("record",))
TEXTS = Naming(("text", "title", "company", "address"))
DOCUMENTS = Naming(("text", "description", "title"))
LOG_LINES = Naming(("text",), numbers_repeats=True)
IMAGES = Naming(("image", "picture", "title"))


def offer_suffix(roles: Roles) -> str:
    """Return what follows the `#` in the name of an offer that shares its base id with another seller's or variant's.

    It is "" for an offer that names neither.
    """
    names = ("seller", "variant" if "variant" in roles else "choice")
    return digest(roles, names) if names[0] in roles or names[1] in roles else ""


def source_of(roles: Roles, default: str) -> str:
    return roles.get("source") or ("url" in roles and host(roles["url"])) or default


def storable(name: str) -> str:
    """Escape the characters that a database refuses."""
    return name if name.isprintable() else _UNSTORABLE.sub(lambda match: ascii(match[0])[1:-1], name)


def is_alike(one: Roles, other: Roles, names: Sequence[str]) -> bool:
    """Tell whether two items differ in these roles by no more than case, spacing and tracking parameters."""
    return all(
        one.get(role) == other.get(role) or (_spelling(one, role) or "") == (_spelling(other, role) or "")
        for role in names
    )


def digest(roles: Roles, names: Sequence[str]) -> str:
    """Give a hash of these roles, which is the same for items that `is_alike` finds alike."""
    lines = (f"{name} {text}" for name in names if (text := _spelling(roles, name)) is not None)
    return blake2b("\n".join(lines).encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


def _spelling(roles: Roles, role: str) -> str | None:
    if role not in roles:
        return None
    if role == "gtin":
        return words(str(codes)[:2000]) if (codes := barcodes(roles[role])) else None
    if role == "url":
        return canonical_url(roles[role]) or ""
    # In these, any difference, however late or small, makes another record.
    return str(roles[role]) if role in ("text", "record", "image") else words(roles[role][:2000])


def _has_unrelated(titles: set[str | None]) -> bool:
    """An `id` is the user's own choice, so it is doubted only when it would hide an item with an unrelated title."""
    sets = [set(title.split()) for title in titles if title]
    longest = max(sets, key=lambda each: (len(each), sorted(each)), default=set())
    return any(2 * len(each & longest) <= len(each) for each in sets)

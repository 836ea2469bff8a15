"""This module gives records in the form in which the review page shows them."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urljoin

from scrapy_entityres.config import Config
from scrapy_entityres.config.roles import HIDDEN
from scrapy_entityres.files.write.cells import printable, web_link
from scrapy_entityres.records.items import fields_of, is_empty
from scrapy_entityres.records.observations import Record
from scrapy_entityres.records.shop_items.table import name_key
from scrapy_entityres.review.queue import price_label
from scrapy_entityres.text.normalize import normalize

Json = dict[str, Any]

_PICTURE_FIELDS = ("mainimage", "imageurl", "imagelink", "image", "imagesrc", "variantimage", "featuredimage",
                   "imageurls", "images", "imgurl", "img", "picture", "photo", "thumbnail")  # fmt: skip
_INNER_FIELDS = ("url", "src", "contentUrl", "href")
_IN_HEADING = ("id", "source", "title", "price", "url", "picture")


def brief(record: Record, config: Config) -> Json:
    return {
        "name": record.name,
        "source": record.source,
        "title": printable(record.label),
        "price": price_label(record, config),
        "url": web_link(record.roles.get("url")),
        "picture": picture_url(record),
        "is_judged": bool(record.membership and record.membership.matched_by == "judge"),
    }


def beside(record: Record, other: Record, mates: Sequence[Record], config: Config) -> Json:
    """Give one side of a question, with the words that the other side lacks, its further fields and its entity."""
    seen, theirs = record.observations[-1], set(normalize(other.label).split())
    run_together = "".join(normalize(other.label).split())
    keys = ((word, normalize(word).split()) for word in printable(record.label).split())
    details = {name: str(value)[:300] for name, value in seen.fields.items() if not is_empty(value)}
    said = {str(value)[:300] for role, value in seen.roles.items() if role in _IN_HEADING}
    return brief(record, config) | {
        "words": [
            [word, not (theirs.issuperset(key) or (len("".join(key)) > 3 and "".join(key) in run_together))]
            for word, key in keys
        ],
        "details": [[str(n), text] for n, text in details.items() if text.strip() not in said and n not in HIDDEN][:12],
        "mates": [brief(each, config) for each in mates],
    }


def picture_url(record: Record) -> str | None:
    """Give the web address of a record's first picture, if a field holds one."""
    fields = {name_key(name): value for seen in record.observations for name, value in seen.fields.items()}
    for value in (record.roles.get("image"), *map(fields.get, _PICTURE_FIELDS)):
        for text in _addresses(value):
            try:
                whole = urljoin(record.roles.get("url", "https:"), text) if text.startswith("/") else text
            except ValueError:
                continue
            if link := web_link(whole):
                return link
    return None


def _addresses(value: Any) -> Iterator[str]:
    if isinstance(value, list | tuple):
        yield from (text for each in value[:3] for text in _addresses(each))
    elif isinstance(value, str):
        yield value.strip().split(", ")[0].split("|")[0].replace(" ", "%20")
    elif inner := fields_of(value):
        yield from _addresses([inner[name] for name in _INNER_FIELDS if name in inner])

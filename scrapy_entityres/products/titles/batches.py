"""Worker processes read titles a batch at a time, so these functions take and give plain columns."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scrapy_entityres.products.titles.boilerplate import strip_boilerplate
from scrapy_entityres.products.titles.details import Details, DetailsParser
from scrapy_entityres.products.titles.parser import Attribute, TitleParser
from scrapy_entityres.runtime.arrays import Ragged
from scrapy_entityres.runtime.text_column import TextColumn
from scrapy_entityres.text.normalize import clean, fold, normalize

_NOT_LETTERS = re.compile(r"[\W_]+")


class Read(NamedTuple):
    """These are the columns of one batch of parsed listings."""

    words: Ragged
    vocabulary: list[str]
    attributes: list[tuple[Attribute, ...]]
    texts: TextColumn


def title_keys(
    parser: TitleParser, boilerplate: Mapping[str, Sequence[str]], titles: Sequence[str], sources: Sequence[str]
) -> tuple[TextColumn, dict[int, str]]:
    """Each title's key, and by position the titles that lost their boilerplate or that say nothing."""
    keys, changed = [], {}
    for place, (title, source) in enumerate(zip(titles, sources, strict=True)):
        bare = strip_boilerplate(title, source, boilerplate.get(source, ()))
        keys.append(key := title_key(parser, bare))
        if (bare := key and bare) != title:
            changed[place] = bare
    return TextColumn.of(keys), changed


def title_key(parser: TitleParser, title: str) -> str:
    """Give a title's normalised words, or "" if it is only a placeholder."""
    key = normalize(title)
    return "" if parser.says_nothing(key) else key


def read_listings(parser: TitleParser, titles: Sequence[str], details: Sequence[Details]) -> Read:
    parsed = list(map(DetailsParser(parser).describe, titles, details))
    alike: dict[tuple[Attribute, ...], tuple[Attribute, ...]] = {}
    return Read(
        *Ragged.of([each.words for each in parsed]),
        [alike.setdefault(each.attributes, each.attributes) for each in parsed],
        TextColumn.of([each.text for each in parsed]),
    )


def run_together(descriptions: Sequence[str]) -> TextColumn:
    """Give each description's letters and digits alone, as `ParsedTitle.text` has a title's."""
    return TextColumn.of([text and _NOT_LETTERS.sub("", fold(clean(text))) for text in descriptions])

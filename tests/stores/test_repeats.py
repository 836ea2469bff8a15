"""The shortcuts for an unchanged item agree with the rule."""

import pytest

from scrapy_entityres.config import Config
from scrapy_entityres.profiles import make_profile
from scrapy_entityres.records.journal import WriteSession
from scrapy_entityres.records.repeats import content
from scrapy_entityres.runs.intake.ingest import Ingester
from scrapy_entityres.stores.repeats import digest_of, has_only_other_terms, is_plain_repeat, is_repriced

WHISK = {"id": "1", "title": "Whisk W100", "price": "€5"}


def seen_on(day, fields):
    ingester = Ingester(Config(), make_profile(Config()), WriteSession(day, day, f"2026-03-0{day}T02:00:00Z"))
    [staged], _ = ingester.admit(WHISK | fields, "shop")
    return staged.observation


@pytest.mark.parametrize(
    ("before", "after", "is_repeat", "shortcuts"),
    [
        ({}, {}, True, {"plain", "digest"}),
        ({"seen_at": "2026-03-01"}, {"seen_at": "2026-03-03"}, True, {"plain", "digest"}),
        ({"tags": ["steel"]}, {"tags": ["steel"]}, True, {"digest"}),
        ({"sale_price": "€4", "sale_end": "2026-03-09"}, None, True, {"plain", "digest"}),
        ({"sale_price": "€4", "sale_end": "2026-03-02"}, None, False, set()),
        ({}, {"price": "€6"}, False, {"repriced", "terms"}),
        ({"stock": 3, "seen_at": "2026-03-01"}, {"stock": 0, "seen_at": "2026-03-03"}, False, {"terms"}),
        ({}, {"price": "€6", "title": "Whisk W200"}, False, {"repriced"}),
        ({"gtin": "1"}, {"price": "€6", "gtin": "2"}, False, {"repriced"}),
        ({"competitor_urls": "a.example"}, {"price": "€6", "competitor_urls": "b.example"}, False, {"repriced"}),
        ({"seller": "Ann"}, {"price": "€6", "seller": "Ann"}, False, {"repriced"}),
        ({}, {"colour": "red"}, False, set()),
        ({"tags": ["steel"]}, {"tags": ["wood"]}, False, set()),
    ],
)
def test_a_shortcut_that_is_sure_agrees_with_the_rule(before, after, is_repeat, shortcuts):
    last = seen_on(1, before)
    seen = seen_on(3, before if after is None else after)
    answers = {
        "plain": is_plain_repeat(last, seen),
        "digest": digest_of(last, last.fields) == digest_of(seen, seen.fields),
        "repriced": is_repriced(last, seen),
        "terms": has_only_other_terms(last.fields, seen.fields, seen.layout.fields),
    }
    assert (content(last) == content(seen)) == is_repeat
    assert {name for name, is_sure in answers.items() if is_sure} == shortcuts

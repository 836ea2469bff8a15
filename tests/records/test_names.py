"""Record names are frozen. Release 868b7b7 wrote the fixture, and every later release must give the same names."""

import json
from pathlib import Path

import pytest

from scrapy_entityres import resolve
from scrapy_entityres.config.roles import ROLES, Role
from scrapy_entityres.profiles.product import ProductProfile
from scrapy_entityres.records import lookups, roles
from scrapy_entityres.text import normalize

RELEASED = json.loads((Path(__file__).parents[1] / "released" / "record-names.json").read_text("utf-8"))


def names(items, profile="product", **settings):
    return sorted(name for survivor in resolve(items, profile, **settings) for name in survivor["source_ids"])


@pytest.mark.parametrize("case", RELEASED["cases"], ids=lambda case: ascii(case["items"])[:70])
def test_a_record_has_the_name_that_the_first_release_gave_it(case):
    assert names(case["items"], case["profile"]) == case["names"]


def test_the_roles_that_name_a_record_are_found_in_the_same_fields():
    """Another field name would give a stored item an id, or another hash, that it didn't have."""
    assert {role: ROLES[role].names for role in RELEASED["fields"]} == RELEASED["fields"]


def test_a_new_role_is_one_table_entry_and_renames_nothing(monkeypatch, request):
    item = {"title": "Whisk", "Maker-Country": "Norway", "Land": "Norge"}
    before = names([item])
    monkeypatch.setitem(ROLES, "origin", Role("origin makercountry"))
    monkeypatch.setattr(ProductProfile, "matched_roles", (*ProductProfile.matched_roles, "origin"))
    lookups.usual_lookups.cache_clear()
    request.addfinalizer(lookups.usual_lookups.cache_clear)
    assert roles.read_roles(item)["origin"] == "Norway"
    assert roles.read_roles(item, (("origin", "Land"),))["origin"] == "Norge"
    assert names([item]) == names([item], fields={"origin": "Land"}) == before


def test_another_normaliser_renames_nothing(monkeypatch):
    before = names([{"title": "Crème Whisk"}])
    monkeypatch.setitem(normalize._KEYS, "crème", "cream")
    assert normalize.normalize("Crème Whisk") == "cream whisk"
    assert names([{"title": "Crème Whisk"}]) == before

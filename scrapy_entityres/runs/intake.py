"""An item becomes an arrival: its roles are read, and it gets a source and a handle."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from scrapy_entityres.config import Config
from scrapy_entityres.fingerprints.digests import digest
from scrapy_entityres.model import Arrival, Layout, Observation, Writer
from scrapy_entityres.normalize.identifiers import is_placeholder, stock_number
from scrapy_entityres.normalize.items import class_name, fields_of, snapshot
from scrapy_entityres.normalize.roles import read_roles
from scrapy_entityres.normalize.text import Memo, normalize
from scrapy_entityres.normalize.urls import canonical_url, host

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Intake:
    def __init__(self, config: Config, matched_roles: Sequence[str], writer: Writer) -> None:
        self._writer = writer
        self._roles = (*matched_roles, "description")
        self._mapped = tuple(sorted(config.fields.items()))
        self._layouts: dict[type, Layout] = {}
        self._sources = Memo(_storable)
        self.classes: dict[str, type] = {}
        """The item classes that came by, which can't all be found by name."""

    def admit(self, item: Any, default_source: str) -> Arrival | None:
        """None if the value is not an item at all."""
        fields = fields_of(item)
        if fields is None:
            return None
        fields = snapshot(fields)
        roles = read_roles(fields, self._mapped)
        layout = self._layouts.get(type(item))
        if layout is None:
            layout = self._layouts[type(item)] = Layout(class_name(item), self._mapped)
            self.classes[layout.item_class] = type(item)
        source = self._sources[roles.get("source") or ("url" in roles and host(roles["url"])) or default_source]
        seen_at = roles.get("seen_at") or self._writer.started_at
        observation = Observation(source, fields, roles, layout, self._writer.run, seen_at, seen_at)
        return Arrival(*self._handle(roles), self._writer.number, observation)

    def _handle(self, roles: dict[str, Any]) -> tuple[str, str]:
        if "id" in roles and not is_placeholder(roles["id"]):
            return _storable(roles["id"]), "id"
        if "sku" in roles and stock_number(roles["sku"]):
            return _storable(roles["sku"]), "sku"
        if "url" in roles and (url := canonical_url(roles["url"])):
            return _storable(url), "url"
        return describe(roles, self._roles), "hash"


def describe(roles: dict[str, Any], names: Sequence[str]) -> str:
    """A hash of what these roles say, which case, spacing and tracking parameters don't change."""
    return digest("\n".join(f"{name} {comparable(name, roles[name])}" for name in names if name in roles), 8)


def comparable(role: str, value: Any) -> str:
    if role == "url":
        return canonical_url(value) or ""
    return normalize(str(value)[:2000])


def _storable(name: str) -> str:
    return name if name.isprintable() else _UNSTORABLE.sub(lambda match: ascii(match[0])[1:-1], name)

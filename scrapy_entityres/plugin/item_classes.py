"""A spider may yield reviews and categories beside its offers. This module tells which item classes are records."""

from typing import Any

from itemadapter import ItemAdapter
from scrapy.utils.misc import load_object

from scrapy_entityres.config import Config
from scrapy_entityres.errors import SettingError
from scrapy_entityres.records.items import class_name
from scrapy_entityres.runs.intake.mappings import Mappings


class ItemClasses:
    """This goes by `ENTITYRES_ITEM_CLASSES` or, without it, by which of a crawl's classes have a price field."""

    def __init__(self, config: Config, has_prices: bool) -> None:
        self._named = tuple(map(_item_class, config.item_classes))
        self._goes_by_price = has_prices and not self._named
        self._priced: set[type] = set()
        self._taken: dict[type, str] = {}

    def takes(self, item: Any, mappings: Mappings) -> bool:
        """Tell whether an item may be a record, as far as the crawl has shown so far."""
        if self._named:
            return isinstance(item, self._named)
        kind = type(item)
        if not self._goes_by_price or kind in self._priced or not ItemAdapter.is_item(item):
            return True
        # A dict declares no fields. It has a price field if any dict of the crawl has, which only the end can show.
        if mappings.has_price_field(tuple(map(str, ItemAdapter(item).field_names()))):
            self._priced.add(kind)
        elif self._priced and kind is not dict:
            return False
        self._taken[kind] = class_name(item)
        return True

    def taken_too_soon(self) -> dict[str, type]:
        """Give by name the classes without a price field whose items came before the first of a class with one."""
        return {name: kind for kind, name in self._taken.items() if self._priced and kind not in self._priced}


def _item_class(name: str | type) -> type:
    try:
        found = load_object(name)
    except (ImportError, NameError, ValueError) as error:
        raise SettingError(f'ENTITYRES_ITEM_CLASSES: can\'t import "{name}": {error}') from None
    if not isinstance(found, type):
        raise SettingError(f'ENTITYRES_ITEM_CLASSES: "{name}" is not a class.')
    return found

"""This module labels offers by their barcodes."""

from collections.abc import Collection, Iterable

from labelled_sets.labels import Offer, by_position
from labelled_sets.records import Record, single_spaced

# Shops assign these prefixes themselves, so one such code means different goods in two shops.
IN_STORE_PREFIXES = ("2", "02", "04", "000002")


def gtin(text: str) -> str | None:
    """Give a barcode as 13 digits, or None if its check digit is wrong or it is a shop's internal number."""
    digits = text.strip().removesuffix(".0").lstrip("0")
    if not digits.isdigit() or len(digits) not in (8, 11, 12, 13):
        return None
    code = digits.zfill(13)
    checksum = sum(map(int, code[0::2])) + 3 * sum(map(int, code[1::2]))
    if checksum % 10 or code.startswith(IN_STORE_PREFIXES):
        return None
    return code


def by_barcode(offers: Iterable[Offer], cleaned: Collection[str] | None = None) -> dict[str, Offer]:
    """Keep each shop's first offer of a barcode. The labels that come in are barcodes as the shops wrote them.

    An offer without a valid barcode has no known product, and is dropped. The barcode would give the label away, so
    it is cut from the `cleaned` fields, which are all of them by default.
    """
    first: dict[tuple[str, str], Offer] = {}
    for record, written in offers:
        code = gtin(written)
        if code and "title" in record:
            without_code = _without_barcode(record, code, cleaned or record.keys())
            first.setdefault((record["source"], code), Offer(without_code, code))
    return by_position(first.values())


def _without_barcode(record: Record, code: str, fields: Collection[str]) -> Record:
    texts = {name: single_spaced(str(record[name]).replace(code.lstrip("0"), "")) for name in fields}
    return {name: value for name, value in (record | texts).items() if value != ""}

"""The digest is the morning's news as plain text, short enough to read on a phone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from scrapy_entityres.files.write.cells import printable
from scrapy_entityres.reports.prices.change_finder import Change
from scrapy_entityres.reports.prices.changes import find_changes
from scrapy_entityres.reports.prices.comparison import percent
from scrapy_entityres.reports.prices.positions import position_of
from scrapy_entityres.reports.prices.products import Product
from scrapy_entityres.reports.prices.suggestions import Strategy, Suggester
from scrapy_entityres.reports.quality import trust
from scrapy_entityres.reports.queries import PriceReports
from scrapy_entityres.text.counting import counted

_MOST_THREATS = 8
_MOST_OTHERS = 5
_LONGEST_NAME = 60
_LONGEST_PROBLEM = 240
_NAME_THE_REFERENCE = "To see where you are undercut, name your catalogue with --reference."
_KINDS = {
    "drop": ("drop", "drops"),
    "rise": ("rise", "rises"),
    "promotion": ("deal started or ended", "deals started or ended"),
    "quantity": ("new pack size", "new pack sizes"),
    "sold_out": ("sold out", "sold out"),
    "back": ("back", "back"),
    "new": ("new offer", "new offers"),
    "delisted": ("delisted", "delisted"),
}


class Digest(NamedTuple):
    """This holds a subject line and the text, which starts with that line."""

    subject: str
    text: str
    has_problems: bool


def digest(reports: PriceReports, strategy: Strategy) -> Digest:
    """Give the problems first, and then what has happened to the user's products."""
    has_reference = bool(reports.config.reference)
    rows = reports.status.records()
    problems = [f"{_cut(row['source'])}: {_cut(row['problem'], _LONGEST_PROBLEM)}" for row in rows if row["problem"]]
    since = reports.start_of_changes()
    changes = find_changes(reports.products, reports.own, since, "matched" if has_reference else None)
    changes = [each for each in changes if each.kind == "undercut" or each.offer.source != reports.config.reference]
    threats = _threats(changes)
    news = counted(len(changes), "change")
    if has_reference:
        news = counted(len(threats), "new undercut")
    if problems:
        news = f"{counted(len(problems), 'problem')}, {news}"
    subject = f"Prices of {reports.products.quoter.newest[:10] or 'no crawl yet'}: {news}"
    parts = [subject, _section("Problems", problems, _MOST_OTHERS, "status") or "Every shop's last crawl was sound."]
    if has_reference:
        parts += _my_news(reports, reports.suggester(strategy), changes, threats)
    else:
        parts += [_other_news(changes, "Changes"), _NAME_THE_REFERENCE]
    parts.append(trust(reports.store))
    return Digest(subject, "\n\n".join(filter(None, parts)) + "\n", bool(problems))


def _my_news(reports: PriceReports, suggester: Suggester, changes: list[Change], threats: list[Change]) -> list[str]:
    undercuts = [_threat(each, suggester) for each in threats]
    openings = [_opening(each, suggester) for each in _openings(changes)]
    return [
        _section("Newly undercut, or cut again", undercuts, _MOST_THREATS, "changes --only matched"),
        _section("New room to go up", openings, _MOST_OTHERS, "suggest"),
        _other_news([each for each in changes if not each.is_threat], "Other news of your products"),
        _standing(reports),
        _section("Price index, with yours at 100", _indexes(reports), _MOST_THREATS, "summary"),
    ]


def _threats(changes: Iterable[Change]) -> list[Change]:
    """Give each product's worst threat: the sure ones first, and then the widest gaps."""
    found = sorted((each for each in changes if each.is_threat), key=_threat_order)
    worst: dict[tuple[str, str | None], Change] = {}
    for change in found:
        worst.setdefault((change.product.entity_id, change.product.sku), change)
    return list(worst.values())


def _threat_order(change: Change) -> tuple[bool, Decimal]:
    return bool(change.offer.warning), -(change.gap or 0) / (change.offer.amount or Decimal(1))


def _threat(change: Change, suggester: Suggester) -> str:
    offer, comparison = change.offer, change.product.comparison
    assert offer.amount and comparison.mine
    verb = "is now at" if change.kind == "undercut" else "cut again, to"
    remarks = ", ".join(
        filter(None, (offer.warning and "doubtful match", offer.quote.age, offer.quote.terms.promotion))
    )
    return (
        f"{_name(change.product)}\n  {_cut(offer.shop.label)} {verb} {_money(offer.amount, change.product)}"
        f"{f' ({_cut(remarks)})' * bool(remarks)}. You are at {comparison.mine:f}, which is {change.gap:f} or "
        f"{percent(comparison.mine, offer.amount):f}% more.{_advice(change.product, suggester)}"
    )


def _openings(changes: Iterable[Change]) -> list[Product]:
    """Give the products on which the user is the cheapest, and a rival has risen or dropped out."""
    moved = (each.product for each in changes if each.kind in ("rise", "sold_out", "delisted"))
    products = {(each.entity_id, each.sku): each for each in moved if position_of(each) == "cheapest"}
    return sorted(products.values(), key=lambda each: (each.comparison.mine or 0) / _lowest(each))


def _opening(product: Product, suggester: Suggester) -> str:
    prices = (
        f"The cheapest rival is at {_money(_lowest(product), product)}, and you are at {product.comparison.mine:f}."
    )
    return f"{_name(product)}\n  {prices}{_advice(product, suggester)}"


def _advice(product: Product, suggester: Suggester) -> str:
    price = suggester.suggest(product).price
    return "" if price is None else f" Suggested: {price:f}."


def _other_news(changes: Sequence[Change], heading: str) -> str:
    counts = Counter(each.kind for each in changes)
    parts = [counted(counts[kind], *words) for kind, words in _KINDS.items() if counts[kind]]
    return f"{heading}: {', '.join(parts)}." if parts else ""


def _standing(reports: PriceReports) -> str:
    products = reports.products.read(reports.products.own_entities())
    counts = Counter(position_of(each) for each in products if each.is_mine and reports.own.selects(each))
    basis = ", with shipping" * reports.products.comparer.with_shipping
    return (
        f"Of your {counted(counts.total(), 'product')}{basis}: {counts['undercut']:,} undercut, "
        f"{counts['level']:,} level, {counts['cheapest']:,} cheapest and {counts['alone']:,} with no rival price."
    )


def _indexes(reports: PriceReports) -> list[str]:
    """Give each rival's price index, the lowest first, with its move since the date before."""
    rows = list(reports.summary(is_daily=True, most_days=2).records())
    today = [row for row in rows if row["date"] == rows[-1]["date"] and row["price_index"] is not None]
    before = {row["source"]: row["price_index"] for row in rows if row["date"] != rows[-1]["date"]}
    lines = []
    for row in sorted(today, key=lambda row: row["price_index"]):
        move = round(row["price_index"] - (before.get(row["source"]) or row["price_index"]), 1)
        lines.append(f"{_cut(row['source'])} {row['price_index']}" + f" ({move:+})" * bool(move))
    return lines


def _section(heading: str, lines: Sequence[str], most: int, command: str) -> str:
    rest = [f"and {len(lines) - most:,} more: entityres {command}"] * (len(lines) > most)
    return "\n".join([f"{heading}:", *(f"• {line}" for line in lines[:most]), *rest]) if lines else ""


def _lowest(product: Product) -> Decimal:
    return min(product.comparison.competitors.values())


def _money(amount: Decimal, product: Product) -> str:
    comparison = product.comparison
    return " ".join(
        filter(None, (f"{amount:f}", comparison.currency, comparison.basis.per and f"a {comparison.basis.per}"))
    )


def _name(product: Product) -> str:
    sku, title = product.sku or "", product.lead.title or ""
    return _cut(title) if sku == title else f"{_cut(sku)} {_cut(title)}"


def _cut(text: str, longest: int = _LONGEST_NAME) -> str:
    """Scraped text must stay on its own line, and must not drive a terminal."""
    line = " ".join(printable(text[: 10 * longest]).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"

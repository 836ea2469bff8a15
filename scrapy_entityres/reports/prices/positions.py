"""This module says where the user's price stands among the rivals'."""

from scrapy_entityres.reports.prices.products import Product


def position_of(product: Product) -> str:
    """Give "undercut", "level" or "cheapest". It is "alone" if nothing can be compared, and "theirs" if not listed."""
    if not product.is_mine:
        return "theirs"
    mine = product.comparison.mine
    lowest = min(product.comparison.competitors.values(), default=None)
    if mine is None or lowest is None:
        return "alone"
    return "undercut" if lowest < mine else "level" if lowest == mine else "cheapest"

"""Each shop's pages, in its own markup."""

import json
from html import escape

from demo_shops.catalogue import BARCODES, NIGHTS, SOLD_OUT_ON_LAST_NIGHT, Product, on_night


def all_pages(night: int = 1) -> dict[str, str]:
    products = on_night(night)
    return _bazaar(products) | _kaufhalle(products, night) | _megamart(products)


def _bazaar(products: list[Product]) -> dict[str, str]:
    stock = {number: product.bazaar for number, product in enumerate(products, 100) if product.bazaar}
    numbers = list(stock)
    listings = {"": numbers[:7], "page-2": numbers[6:], "deals": numbers[::3]}
    navigation = "".join(f'<a href="/bazaar/{name}">{name}</a>' for name in listings if name)

    def card(number: int, listing: str) -> str:
        title, price = map(escape, stock[number])
        link = f"/bazaar/p/{number}?utm_source={listing or 'home'}"
        body = f'<h2><a href="{link}">{title}</a></h2><p class="price">{price}</p>'
        return (
            f'<article class="card" data-sku="B-{number}" data-ean="{BARCODES.get(number - 100, "")}">{body}</article>'
        )

    return {
        f"/bazaar/{name}": f"<nav>{navigation}</nav>" + "".join(card(number, name) for number in shown)
        for name, shown in listings.items()
    }


def _kaufhalle(products: list[Product], night: int) -> dict[str, str]:
    def stock(title: str) -> str:
        return "ausverkauft" if night == NIGHTS and title in SOLD_OUT_ON_LAST_NIGHT else "auf Lager"

    rows = [
        '<tr data-artikel="K-{}"><td class="marke">{}</td><td class="name">{}</td><td class="preis">{}</td>'
        '<td class="lager">{}</td></tr>'.format(number, *map(escape, product.kaufhalle), stock(product.kaufhalle[1]))
        for number, product in enumerate(products, 7001)
        if product.kaufhalle
    ]
    departments = {"technik": rows[:6], "haushalt": rows[6:], "angebote": rows[4:8]}
    links = "".join(f'<li><a href="{name}">{name}</a></li>' for name in departments)
    pages = {f"/kaufhalle/{name}": f"<table>{''.join(shown)}</table>" for name, shown in departments.items()}
    return pages | {"/kaufhalle/": f'<ul class="abteilungen">{links}</ul>'}


def _megamart(products: list[Product]) -> dict[str, str]:
    pages = {}
    for number, product in enumerate(products, 5500):
        if product.megamart:
            title, price = product.megamart
            offer = {"price": price, "priceCurrency": "EUR", "availability": "https://schema.org/InStock"}
            data = json.dumps(
                {"@type": "Product", "name": title, "gtin13": BARCODES.get(number - 5500), "offers": offer}
            )
            pages[f"/megamart/item-{number}"] = f'<script type="application/ld+json">{data}</script>'
    return pages | {"/megamart/": "<ul>" + "".join(f'<li><a href="{path}">item</a></li>' for path in pages) + "</ul>"}

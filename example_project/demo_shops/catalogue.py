"""Invented products, as three invented shops list them. Each entry is one real product; None means not sold."""

from typing import NamedTuple

from demo_shops.generated import Generated, generated

NIGHTS = 8


class Product(NamedTuple):
    bazaar: tuple[str, str] | None
    """Title and price."""
    kaufhalle: tuple[str, str, str] | None
    """Brand, title and price."""
    megamart: tuple[str, str] | None


_WRITTEN = [
    Product(
        ("Aurel Vega 8 128GB Black", "€499.00"),
        ("Aurel", "Vega 8 Smartphone 128 GB schwarz", "489,00 €"),
        ("AUREL VEGA 8 (128GB, BLACK) | Megamart", "505.00"),
    ),
    Product(
        ("Aurel Vega 8 256GB Black", "€579.00"),
        ("Aurel", "Vega 8 Smartphone 256 GB schwarz", "statt 599,00 € jetzt 559,00 €"),
        ("AUREL VEGA 8 (256GB, BLACK) | Megamart", "569.00"),
    ),
    Product(
        ("Aurel Vega 8 Pro 256GB Black", "€1,049.00"),
        ("Aurel", "Vega 8 Pro Smartphone 256 GB schwarz", "1.029,- €"),
        None,
    ),
    Product(("Aurel Vega 8 128GB Black - Refurbished", "€339.00"), None, None),
    Product(
        ("Shellby Silicone Case for Aurel Vega 8, Black", "€14.99"),
        None,
        ("SHELLBY AUREL VEGA 8 SILICONE CASE (BLACK) | Megamart", "12.90"),
    ),
    Product(
        ("Tonvik QH-700X Wireless Headphones", "Was €199.00 Now €169.00"),
        ("Tonvik", "QH700X Kopfhörer", "174,90 €"),
        ("TONVIK QH 700X WIRELESS OVER-EAR HEADPHONES | Megamart", "179.00"),
    ),
    Product(
        ("Tonvik QH-800X Wireless Headphones", "€249.00"),
        None,
        ("TONVIK QH 800X WIRELESS OVER-EAR HEADPHONES | Megamart", "239.00"),
    ),
    Product(
        ("Bitvault Go Portable SSD 1TB", "€89.99"),
        ("Bitvault", "Go Portable SSD 1000 GB", "84,99 €"),
        ("BITVAULT GO 1 TB PORTABLE SSD | Megamart", "92.00"),
    ),
    Product(
        None,
        ("Bitvault", "Go Portable SSD 2000 GB", "149,00 €"),
        ("BITVAULT GO 2 TB PORTABLE SSD | Megamart", "155.00"),
    ),
    Product(
        ("Café Lumière Espresso Beans 1kg", "€15.49"),
        ("Café Lumière", "Espresso Beans 1000 g", "14,99 € (14,99 €/kg)"),
        ("CAFE LUMIERE ESPRESSO BEANS 1 KG | Megamart", "16.20"),
    ),
    Product(
        ("Café Lumière Espresso Beans 250g", "€4.99"),
        ("Café Lumière", "Espresso Beans 250 g", "4,79 € (19,16 €/kg)"),
        None,
    ),
    Product(
        ("Sprudo Lemonade 6 x 330ml", "€4.29"),
        ("Sprudo", "Lemonade 6 × 0,33 l", "3,99 €"),
        ("SPRUDO LEMONADE 330 ML (PACK OF 6) | Megamart", "4.49"),
    ),
    Product(
        ("Sprudo Lemonade 24 x 330ml", "€14.99"), None, ("SPRUDO LEMONADE 330 ML (PACK OF 24) | Megamart", "15.90")
    ),
    Product(
        ("Hearth & Holm Cast Iron Skillet 26cm", "€34.00"),
        ("Hearth & Holm", "Cast Iron Skillet 26 cm", "32,50 €"),
        ("HEARTH AND HOLM 26 CM CAST IRON SKILLET | Megamart", "36.00"),
    ),
    Product(None, ("Hearth & Holm", "Cast Iron Skillet 30 cm", "41,50 €"), None),
]

# What differs on the last night, by shop and place in the list: a new price, or None for an offer that is gone.
_LAST_NIGHT = {
    ("kaufhalle", 5): "164,90 €",
    ("megamart", 0): "479.00",
    ("megamart", 9): "16.90",
    ("megamart", 12): None,
    ("bazaar", 7): "€86.99",
}
SOLD_OUT_ON_LAST_NIGHT = {"Lemonade 6 × 0,33 l"}


def _listed(product: Generated) -> Product:
    bazaar, kaufhalle, megamart = (f"{int(product.prices[shop])}.99" for shop in Product._fields)
    brand, kind, code = product[:3]
    return Product(
        (f"{brand} {code} {kind}", f"€{bazaar}"),
        (brand, f"{kind} {code.replace('-', '')}", f"{kaufhalle.replace('.', ',')} €"),
        (f"{brand} {kind} ({code})".upper() + " | Megamart", megamart),
    )


def on_night(night: int) -> list[Product]:
    products = [*_WRITTEN, *map(_listed, generated(night))]
    for (shop, place), price in _LAST_NIGHT.items() if night == NIGHTS else ():
        listed = getattr(products[place], shop)
        products[place] = products[place]._replace(**{shop: price and (*listed[:-1], price)})
    return products


PRODUCTS = on_night(1)
BARCODES = {place: each.barcode for place, each in enumerate(generated(1), len(_WRITTEN))}
"""The barcodes of some products, by their places in the list."""

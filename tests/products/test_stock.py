"""What a shop says about stock is read in its own language. The answers are model-labelled."""

import pytest

from scrapy_entityres import resolve

TEXTS = {
    "in_stock": [
        "Almost sold out",
        "Fast ausverkauft",
        "Presque épuisé",
        "Bientôt épuisé",
        "Casi agotado",
        "Bijna uitverkocht",
        "Lieferbar in 3 Tagen",
        "Back in stock ships in 2 days",
        "In stock on shelf 3 4",
        "Available from 9.99",
        "Skladem od 1 ks",
    ],
    "preorder": [
        "Presto disponibile",
        "Disponible à partir du 12 mars",
        "Disponível a partir de 5 de junho",
        "Op voorraad vanaf 3 maart",
        "В наличии с 5 марта",
        "Skladem od 12. 3.",
        "Dostępny od 12.03",
        "Back in stock in 2 weeks",
        "Wieder verfügbar in 3 Wochen",
        "In 2-3 Wochen wieder lieferbar",
    ],
    "out_of_stock": ["Selling fast sold out", "Victime de son succès", "אזל מהמלאי"],
}


@pytest.mark.parametrize(("text", "state"), [(text, state) for state, texts in TEXTS.items() for text in texts])
def test_stock_that_is_running_out_or_still_to_come(text, state):
    [survivor] = resolve([{"source": "shop", "title": "Desk Lamp", "price": "5.00", "availability": text}])
    assert survivor["offers"][0]["availability"] == state

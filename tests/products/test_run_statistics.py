"""What a run shows about its shops and words changes how a pair is judged."""

import random

import pytest
from offers import entity_ids, groups, invented, merged, offers

from scrapy_entityres import resolve


def groceries(count, seed=0):
    """Distinct titles without codes, in made-up words."""
    rng = random.Random(seed)

    def word():
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(3, 4)))

    brands, kinds = [word() for _ in range(30)], [word() for _ in range(40)]
    return [[rng.choice(brands), word(), rng.choice(kinds), word()] for _ in range(count)]


def shop(name, titles, **fields):
    return [{"source": name, "id": str(n), "title": " ".join(title)} | fields for n, title in enumerate(titles)]


def together(survivors, a, b):
    entity = entity_ids(survivors)
    return entity[a] == entity[b]


@pytest.mark.parametrize("shared", [80, 600])
def test_high_overlap_does_not_overrule_the_titles(shared):
    pair = offers(shop0="Norvik Cast Iron Skillet", shop1="Norvik Pepper Mill")
    rows = [row | {"id": "x"} for row in pair] + invented(shared, 2)
    survivors = resolve(rows)
    assert not together(survivors, "shop0:x", "shop1:x")
    assert len(survivors) == shared + 2


def test_a_word_that_shops_swap_freely_is_learned():
    titles = groceries(300)

    def run(swapped):
        a = [[*t[:2], "organic", *t[2:]] if n < swapped else t for n, t in enumerate(titles)]
        b = [[*t[:2], "ekologisk", *t[2:]] if n < swapped else t[::-1] for n, t in enumerate(titles)]
        return together(resolve(shop("a", a) + shop("b", b)), "a:0", "b:0")

    assert run(swapped=40)
    assert not run(swapped=1)


def test_misspelt_titles_without_a_common_word_are_found():
    titles = groceries(300)
    misspelt = [[word[:-2] + word[-1] for word in title] for title in titles]
    found = groups(resolve(shop("a", titles) + shop("b", misspelt)))
    right = [group for group in found if len(group) == 2 and group[0][2:] == group[1][2:]]
    assert len(right) >= 270
    assert len(right) == sum(len(group) > 1 for group in found)


def test_a_pile_of_offers_without_sources_is_matched():
    survivors = resolve([{"id": f"{row['source']}-{row['id']}", "title": row["title"]} for row in invented(150)])
    assert len(survivors) == 150
    assert all(len({name.rpartition("-")[2] for name in each["source_ids"]}) == 1 for each in survivors)


def test_one_catalogue_without_a_source_keeps_its_siblings_apart():
    extras = ["large", "family", "classic", "spicy", "light", "gold"]
    titles = [[*title, extra] for n, title in enumerate(groceries(120)) for extra in extras[n % 3 : n % 3 + 3]]
    assert len(resolve([{"id": n, "title": " ".join(title)} for n, title in enumerate(titles)])) == len(titles)


def test_one_title_at_two_prices_in_one_shop_is_two_products():
    titles = groceries(150)
    rows = shop("a", titles, price="3.00") + shop("b", titles, price="3.10")
    coffee = {"title": "Morvan Ground Coffee Dark Roast"}
    rows += [coffee | {"source": "a", "id": name, "price": price} for name, price in (("s", "4.50"), ("l", "12.90"))]
    survivors = resolve([*rows, coffee | {"source": "b", "id": "l", "price": "12.95"}])
    assert together(survivors, "a:l", "b:l")
    assert not together(survivors, "a:s", "a:l")


@pytest.mark.parametrize("more", [{}, {"url": "https://a.example/p/duvet-12"}])
@pytest.mark.parametrize("field", ["size", "variant"])
def test_a_field_that_differs_inside_one_shop_keeps_one_title_apart(field, more):
    def entities(*values):
        rows = [{"source": "a", "id": n, "title": "Nordlys Duvet", field: each} | more for n, each in enumerate(values)]
        return len(resolve(rows))

    assert entities("King", "Super King") == 2
    assert entities("500 g", "0,5 kg") == 1


def test_two_product_pages_of_one_shop_stay_apart_in_every_size():
    pages = {"Velmira Grey Jacket": "https://a.example/p/5500", "Velmira Long Grey Jacket": "https://a.example/p/5501"}
    rows = [
        {"source": "a", "id": f"{url[-1]}-{size}", "title": f"{title}, size {size}", "url": url}
        for title, url in pages.items()
        for size in (42, 44, 46)
    ]
    assert len(resolve(rows)) == 6


def test_a_size_field_in_the_wrong_unit_is_no_conflict():
    assert merged(*({"title": "Morvan Shampoo Nettle", "size": size} for size in ("400 kg", "400 g")))
    assert not merged({"title": "Morvan Rice", "size": "5 kg"}, {"title": "Morvan Rice", "size": "500 g"})


def test_a_title_that_a_shop_repeats_at_one_price_is_no_exact_key():
    titles = groceries(150)
    rows = shop("a", titles, price="3.00") + shop("b", titles, price="3.10")
    rows += [{"source": "a", "id": f"cut{n}", "title": "Morvan Hair Colour Crea", "price": "6.90"} for n in range(6)]
    survivors = resolve(rows)
    assert together(survivors, "a:0", "b:0")
    assert len({entity_ids(survivors)[f"a:cut{n}"] for n in range(6)}) == 6


def test_one_description_under_two_part_numbers_is_two_products():
    titles = groceries(200)
    described = "Torvo 1000W Redundant Power Supply for Rack Servers DL380 ML350"
    rows = shop("a", titles) + shop("b", titles)
    rows += [
        {"source": source, "id": name, "title": f"{code} {described}{more}"}
        for source, name, code, more in (
            ("a", "x", "379123-001", ""),
            ("b", "y", "380622-001", ", wholesale price"),
            ("c", "x", "379123-001", ", wholesale price"),
        )
    ]
    survivors = resolve(rows)
    assert together(survivors, "a:x", "c:x")
    assert not together(survivors, "a:x", "b:y")


def test_an_ignored_colour_is_ignored_with_its_shade():
    titles = "Nova 12 128GB Space Grey", "Nova 12 128 GB Midnight Black"
    assert merged(*titles, ignore_variants=["colour"])
    assert not merged(*titles)


def test_two_shops_own_brands_are_not_one_product():
    titles = groceries(400)
    a, b = (
        [[own, *title[1:]] if n < 60 else title for n, title in enumerate(titles)] for own in ("tesmora", "waldane")
    )
    survivors = resolve(shop("a", a, price="2.00") + shop("b", b, price="2.10"))
    assert sum(together(survivors, f"a:{n}", f"b:{n}") for n in range(60)) == 0
    assert all(together(survivors, f"a:{n}", f"b:{n}") for n in range(60, 400))


def test_a_wholesaler_s_price_level_hides_no_match():
    titles = groceries(400)
    rng = random.Random(0)
    prices = [round(rng.lognormvariate(1, 0.8), 2) for _ in titles]

    def matches(level):
        a = [row | {"price": price} for row, price in zip(shop("a", titles), prices, strict=True)]
        longer = [[*title[:3], *extra[1::2]] for title, extra in zip(titles, groceries(400, 1), strict=True)]
        b = [row | {"price": round(price * level, 2)} for row, price in zip(shop("b", longer), prices, strict=True)]
        survivors = resolve(a + b)
        return sum(together(survivors, f"a:{n}", f"b:{n}") for n in range(400))

    assert matches(5) >= 0.95 * matches(1.1) > 300

"""This package has a function for each set, which is named after it and builds it from the clones."""

from collections.abc import Callable

from labelled_sets.converters import books, electronics, groceries, household, pharmacies, research, titles, wdc
from labelled_sets.git import Clones
from labelled_sets.labels import LabelledSet

CONVERTERS: dict[str, Callable[[Clones], LabelledSet]] = {
    "abt_buy": research.abt_buy,
    "amazon_google": research.amazon_google,
    "cnet_walmart": electronics.cnet_walmart,
    "computers_fr": electronics.computers_fr,
    "convenience_ko": groceries.convenience_ko,
    "drugstore_br": pharmacies.drugstore_br,
    "grocery_ee": groceries.grocery_ee,
    "grocery_il": groceries.grocery_il,
    "grocery_pl": groceries.grocery_pl,
    "grocery_se": groceries.grocery_se,
    "household_uk": household.household_uk,
    "lego_de": household.lego_de,
    "medicines_br": pharmacies.medicines_br,
    "pc_parts_ar": electronics.pc_parts_ar,
    "pharmacy_eg": pharmacies.pharmacy_eg,
    "pricerunner": research.pricerunner,
    "promap_en": research.promap_en,
    "till_au": groceries.till_au,
    "titles_large": titles.titles_large,
    "toscrape_71": books.toscrape_71,
    "toscrape_catalogue": books.toscrape_catalogue,
    "walmart_amazon": research.walmart_amazon,
    "wdc_cameras": wdc.wdc_cameras,
    "wdc_computers": wdc.wdc_computers,
    "wdc_products_more": wdc.wdc_products_more,
    "wdc_shoes": wdc.wdc_shoes,
}

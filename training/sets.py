"""This module says which labelled sets are fitted, and which are left out together."""

# The sets that may be fitted, in the groups that are left out together. Each group has sets of several kinds.
# Sets that have a shop in common are in one group.
GROUPS = (
    ("grocery_il", "wdc_cameras", "abt_buy", "lego_de", "household_uk"),
    ("grocery_ee", "till_au", "amazon_google", "wdc_shoes", "pc_parts_ar"),
    ("grocery_se", "wdc_products_more", "computers_fr", "promap_en", "medicines_br", "drugstore_br"),
    ("convenience_ko", "grocery_pl", "walmart_amazon", "wdc_computers", "cnet_walmart"),
)
# Their terms don't allow a fit.
NEVER_FITTED = ("pricerunner", "pharmacy_eg")
# The families of invented runs, with their weights. A labelled set weighs 1.
INVENTED = {"shops": 0.6, "grocers": 1.0, "dealers": 1.2, "clerks": 0.8}
FAMILIES = (*(name for group in GROUPS for name in group), *INVENTED)
TITLES = "titles_large"
"""The invented runs are made from the titles of this set."""

"""These modules read the price, the currency and the stock of an offer."""

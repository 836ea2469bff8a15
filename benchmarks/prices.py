"""Measure the price reader on the labelled strings in price-parser's tests, beside price-parser itself.

Usage: python benchmarks/prices.py PRICE_PARSER_SOURCE/tests/test_price_parsing.py [--errors]

The file is in the source package: pip download --no-deps --no-binary :all: price-parser
"""

import argparse
import logging
import runpy
from decimal import Decimal

from price_parser import Price

from scrapy_entityres import resolve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests")
    parser.add_argument("--errors", action="store_true", help="also list the strings that are read otherwise")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    lists = runpy.run_path(arguments.tests).items()
    examples = [
        each for name, found in lists if name.startswith("PRICE_PARSING_EX") and "XFAIL" not in name for each in found
    ]
    rows = ({"id": n, "price": each.price_raw, "currency": each.currency_raw} for n, each in enumerate(examples))
    offers = {int(offer["id"]): offer for survivor in resolve(rows) for offer in survivor["offers"]}
    right = missed = 0
    for number, example in enumerate(examples):
        amount = (text := offers[number]["price"]) and Decimal(text)
        right += amount == example.amount
        missed += amount is None and example.amount is not None
        if arguments.errors and amount != example.amount:
            print(f"{example.price_raw!r}: {amount}, labelled {example.amount}")
    peer = sum(Price.fromstring(each.price_raw, each.currency_raw).amount == each.amount for each in examples)
    total = len(examples)
    print(
        f"{total:,} strings: {right / total:.1%} right, {missed} without a price, {total - right - missed} with another"
    )
    print(f"price-parser: {peer / total:.1%} right")


if __name__ == "__main__":
    main()

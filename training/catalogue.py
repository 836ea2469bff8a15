"""Write the page that lists the model's features.

Usage: python -m training.catalogue > docs/features.md
"""

from scrapy_entityres.products.scoring.features import CONTEXT_FEATURES, PAIR_FEATURES, WORD_FEATURES
from scrapy_entityres.products.scoring.features.group import AGAINST, EITHER, FOR

_INTRODUCTION = """\
# Features

These are the inputs of the [product model](model.md). `entityres explain` names the ones that moved a score most.
`python -m training.catalogue` writes this page from the functions in `products/scoring/features`.

A word weighs as much as it is rare in the run, and the shorter title is the one whose words weigh less. Counts and
weights reach the model as logarithms. The last column says which way a feature may move the pair model's score.
"""
_DIRECTIONS = {FOR: "for", AGAINST: "against", EITHER: "either"}


def page() -> str:
    lines = [_INTRODUCTION]
    for title, features in PAIR_FEATURES.items():
        lines += [f"## {title}", "", "| Feature | Meaning | Speaks |", "|---|---|---|"]
        lines += [*(f"| `{each.name}` | {each.sentence} | {_DIRECTIONS[each.direction]} |" for each in features), ""]
    for title, features in (CONTEXT_FEATURES | WORD_FEATURES).items():
        lines += [f"## {title}", "", "| Feature | Meaning |", "|---|---|"]
        lines += [*(f"| `{each.name}` | {each.sentence} |" for each in features), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")

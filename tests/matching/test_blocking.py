import numpy as np
import pytest
from offers import groups, invented, merged
from scipy import sparse

from scrapy_entityres import resolve
from scrapy_entityres.runtime import batch_sizes
from scrapy_entityres.text.fingerprints.nearest import nearest

REORDERED = ("Tonvik QH7001 Wireless Headphones", "Wireless Headphones Tonvik QH7001")


@pytest.mark.parametrize(
    ("blocking", "found"),
    [
        (["prefix:4"], False),
        (["numeric_id:5"], False),
        (["sorted_prefix"], True),
        (["numeric_id"], True),
        (["minhash"], True),
        (["rare_keys"], True),
        (["prefix:4", "numeric_id:4"], True),
    ],
)
def test_only_a_pair_that_some_blocker_finds_is_merged(blocking, found):
    assert merged(*REORDERED, blocking=blocking) == found


def test_exact_keys_need_no_block():
    code = {"gtin": "4018735629041"}
    assert merged({"title": "Kettle"} | code, {"title": "Wasserkocher"} | code, blocking=["prefix:4"])


def test_the_default_finds_every_product_among_many_alike():
    assert groups(resolve(invented(400))) == sorted([f"shop{shop}:{n}" for shop in range(3)] for n in range(400))


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_documents_are_those_of_a_plain_sort(seed, monkeypatch):
    monkeypatch.setattr(batch_sizes, "PRODUCTS", 200)
    dense = np.random.default_rng(seed).choice(np.float32([0, 0, 0, 0.25, 0.5]), (40, 8))
    found = nearest(sparse.csr_matrix(dense), sparse.csr_matrix(dense.T), 3, 0.125)
    for row, products in enumerate(dense @ dense.T):
        best = [column for column in np.argsort(-products, kind="stable")[:3] if products[column] > 0.125]
        assert sorted(found.col[found.row == row]) == sorted(best)

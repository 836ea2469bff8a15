"""These sizes say how much is worked on at a time. They trade memory for speed, and no result depends on them."""

ROWS = 50_000
"""Listings or words, each of which has a row of values."""
VALUES = 200_000
"""Entries of flat arrays."""
SUMMANDS = 500_000
"""Values that are summed by group."""
PRODUCTS = 1_000_000
"""Multiplications in a product of sparse matrices."""
TEXTS = 10_000
"""Texts that are encoded or decoded together."""
TITLES = 4000
"""Titles that a worker parses in one job."""
TITLES_AHEAD = 100
"""Titles that a crawl parses between two downloads."""
SEARCHED_LISTINGS = 10_000
"""Listings whose neighbours are searched in one job. More would make a job too large for a cluster's scheduler."""
LOOKED_UP_LISTINGS = 1000
"""Listings whose neighbours are looked up in a store."""
PAIRS = 8000
"""Pairs that a model scores. Their features then fit the processor's cache."""
PAIRS_A_JOB = 24_000
"""Pairs that a worker compares in one job."""
PAIRS_A_PARTITION = 40_000
"""Pairs that are weighed against each other, or clustered."""
PICTURE_PAIRS = 1000
"""Pairs of pictures that are compared in detail."""
ENTITIES = 500
"""Entities whose survivors are built."""
PRODUCTS_A_STAGE = 25
"""Products that each part of a page takes in turn. That part's code then stays in the processor's cache."""
SQL_ROWS = 20_000
"""Rows that are read from a database or written to it."""

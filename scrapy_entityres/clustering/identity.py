"""Entity IDs that last from one resolve to the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from scrapy_entityres.fingerprints.digests import digest


def new_id(seed: str) -> str:
    return f"e_{digest(seed)}"


def assign_ids(seeds: Sequence[str], former: Iterable[tuple[int, str]], salt: str) -> tuple[list[str], dict[str, str]]:
    """An ID for each cluster, and for each retired ID the one that it now stands for.

    `seeds` holds each cluster's first record name. `former` holds, for each record that had an entity, its
    cluster and that entity's ID. An ID goes to the cluster that has most of its former members.
    """
    ids: list[str | None] = [None] * len(seeds)
    heirs: dict[str, int] = {}
    kept: set[str] = set()
    shares = Counter(former)
    for cluster, old in sorted(shares, key=lambda claim: (-shares[claim], claim[1], seeds[claim[0]])):
        if old not in heirs:
            heirs[old] = cluster
            if ids[cluster] is None:
                ids[cluster] = old
                kept.add(old)
    # The first name of a part that split off may be the seed of the ID that the other part keeps.
    split = {cluster for cluster, _ in shares}
    final = [given or new_id(f"{seeds[n]} {salt}" if n in split else seeds[n]) for n, given in enumerate(ids)]
    return final, {old: final[cluster] for old, cluster in heirs.items() if old not in kept}

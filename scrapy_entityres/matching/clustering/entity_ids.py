"""Entities get IDs that last from one resolve to the next."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from scrapy_entityres.text.fingerprints.digests import digest


def new_id(seed: str) -> str:
    return f"e_{digest(seed)}"


def assign_ids(
    seeds: Sequence[str],
    former: Iterable[tuple[int, str]],
    salt: str,
    retired: Container[str] = (),
    in_use: Container[str] = (),
) -> tuple[list[str], dict[str, str]]:
    """An ID for each cluster, and for each retired ID the one that it now stands for.

    `seeds` holds each cluster's first record name. `former` holds, for each record that had an entity, its cluster
    and that entity's ID, in the order of their claims to it. An ID goes to the cluster that has most of its former
    members, or else the first. A part that splits off gets its own earlier ID back, if that is among the `retired`.
    """
    ids: list[str | None] = [None] * len(seeds)
    heirs: dict[str, int] = {}
    shares = Counter(former)
    for (cluster, old), _ in shares.most_common():
        if old not in heirs:
            heirs[old] = cluster
            ids[cluster] = ids[cluster] or old
    split = {cluster for cluster, _ in shares}

    def fresh(cluster: int) -> str:
        plain = new_id(seeds[cluster])
        # The first name of a part that split off may be the seed of the ID that the other part keeps. So may a new
        # record's, if another record had that name before.
        is_free = plain in retired if cluster in split else plain not in retired and plain not in in_use
        return plain if is_free else new_id(f"{seeds[cluster]} {salt}")

    final = [given or fresh(cluster) for cluster, given in enumerate(ids)]
    return final, {old: final[cluster] for old, cluster in heirs.items() if final[cluster] != old}

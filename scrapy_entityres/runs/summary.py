"""This module words the summary that is shown at the end of a run."""

from scrapy_entityres.resolver import Counts
from scrapy_entityres.stores.base import Store


def summarize(counts: Counts, store: Store) -> str:
    if not counts.records:
        return "Nothing new to match."
    lines = [
        f"{counts.records:,} records became {counts.entities:,} entities in {counts.seconds:.1f} s.",
        f"  sources          {counts.sources:,}",
        f"  distinct keys    {counts.raw_keys:,} raw, {counts.normalized_keys:,} normalised",
        f"  exact groups     {counts.exact_groups:,}",
        f"  candidate pairs  {counts.candidate_pairs:,} of {counts.all_pairs:,}, in {counts.blocks:,} blocks"
        f" ({counts.reduction:.1%} reduction)",
        f"  merged           {counts.merged:,}",
        f"  in review        {counts.in_review:,}",
    ]
    if counts.sources == 1 and not store.is_persistent:
        lines.append("This run saw one source only. To match across spiders or runs, set ENTITYRES_STORE.")
    return "\n".join(lines)

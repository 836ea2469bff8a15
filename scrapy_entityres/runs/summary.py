"""This module words the summary that is shown at the end of a run."""

from scrapy_entityres.matching.learning.quality import Quality
from scrapy_entityres.resolver import Counts
from scrapy_entityres.runs.results import RunResult
from scrapy_entityres.runs.run import Run
from scrapy_entityres.text.counting import counted


def summarize(result: RunResult, run: Run) -> str:
    counts = result.counts
    lines = []
    if size := result.arrived:
        came = counted(size.offers, "offer" if run.profile.has_prices else "record")
        same = size.offers - size.new - size.changed
        lines.append(f"{came} came: {size.new:,} new, {size.changed:,} changed and {same:,} as before.")
    if not counts.records:
        return "\n".join([*lines, "Nothing new to match."])
    if result.is_incremental:
        lines.append(f"What was new or edited was matched among its neighbours, in {counts.seconds:.1f} s.")
    else:
        lines += _stages(counts)
    if counts.learned_from:
        lines.append(
            f"The scores are corrected by what {counts.learned_from:,} labelled pairs taught about these sources."
        )
    if counts.quality:
        lines.append(say_quality(counts.quality))
    if counts.sources == 1 and not run.store.is_persistent:
        lines.append("This run saw one source only. To match across spiders or runs, set ENTITYRES_STORE.")
    return "\n".join(lines)


def _stages(counts: Counts) -> list[str]:
    entities = counted(counts.entities, "entity", "entities")
    return [
        f"{counted(counts.records, 'record')} became {entities} in {counts.seconds:.1f} s.",
        f"  sources          {counts.sources:,}",
        f"  distinct keys    {counts.raw_keys:,} raw, {counts.normalized_keys:,} normalised",
        f"  exact groups     {counts.exact_groups:,}",
        f"  candidate pairs  {counts.candidate_pairs:,} of {counts.all_pairs:,}, in {counts.blocks:,} blocks"
        f" ({counts.reduction:.1%} reduction)",
        f"  merged           {counts.merged:,}",
        f"  in review        {counts.in_review:,}",
    ]


def say_quality(quality: Quality) -> str:
    found = [
        wording.format(share.value)
        for wording, share in (("are {:.0%} right", quality.precision), ("find {:.0%}", quality.recall))
        if share
    ]
    if found:
        return f"By {quality.labels:,} pairs with barcodes or pins, matches by title {' and '.join(found)}."
    count = f"Only {quality.labels:,} pairs have" if quality.labels > 1 else "Too few pairs have"
    return (
        f"{count} barcodes or pins, so how right the matches are is unknown. Scrape a `gtin` where shops show one, "
        "or label a sample with `entityres calibrate`."
    )

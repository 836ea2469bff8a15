"""This module says what went wrong in a run, from its sessions' outcomes and its inputs' reports."""

from collections.abc import Iterable, Sequence

from scrapy_entityres.records.journal import InputReport

SOME_FAILED = "some pages or items failed"
_ENDINGS = {
    None: "a part of the run has not ended",
    "paused": "the crawl is paused",
    "failed": "the run failed",
    "errors": SOME_FAILED,
}


def ending_fault(outcomes: Iterable[str | None]) -> str | None:
    """Word the first outcome that is not a sound end. Any worse one goes before "errors"."""
    faulty = sorted((each for each in outcomes if each != "finished"), key=lambda each: each == "errors")
    return _ENDINGS.get(faulty[0], f"the crawl was cut short ({faulty[0]})") if faulty else None


def input_faults(reports: Sequence[InputReport]) -> list[str]:
    """Give the faults of the inputs of one run. A page that one process asked for may have reached another."""
    faults = [fault for report in reports for fault in report.faults]
    lost = 0
    for name in {report.name for report in reports}:
        own = [report for report in reports if report.name == name]
        lost += max(sum(each.open_pages for each in own), 0) + max(sum(each.open_redirects for each in own), 0)
    if lost:
        example = reports[0].open_url if len(reports) == 1 else ""
        pages = "a page" if lost == 1 else f"{lost:,} pages"
        faults.append(f"{pages} gave no response" + f", such as {example}" * bool(example))
    return list(dict.fromkeys(faults))

"""These values say what happened to records: who wrote them, what a crawl covered, and what people decided."""

from collections.abc import Sequence
from typing import NamedTuple


class WriteSession(NamedTuple):
    """A write session is one process's part in a run."""

    number: int
    run: int
    started_at: str


class Coverage(NamedTuple):
    """This holds the oldest and the newest `seen_at` that one run brought for one source."""

    run: int
    source: str
    oldest: str
    newest: str

    def lacks(self, seen_at: str, run: int) -> bool:
        """Tell whether a record last seen at that time, in that run, is older than this crawl and missing from it."""
        return seen_at <= self.newest if run < self.run else run > self.run and seen_at < self.oldest


class InputReport(NamedTuple):
    """This says how one spider or file fared in a write session. A store keeps its fields in this order."""

    name: str
    sources: Sequence[str] = ()
    """The sources of its items."""
    hosts: Sequence[str] = ()
    """The hosts that a spider asked for pages."""
    faults: Sequence[str] = ()
    """Why it may lack offers that its sources still have."""
    open_pages: int = 0
    """The pages that it asked for, less those that it received. Another process of the run may receive the rest."""
    open_redirects: int = 0
    """The same count for the pages that were redirected."""
    open_url: str = ""
    """One of the pages that it did not receive."""
    has_ended: bool = False


class CrawlSize(NamedTuple):
    """This counts the offers that one run brought for one source, and the new and the changed ones among them."""

    offers: int = 0
    new: int = 0
    changed: int = 0


class Decision(NamedTuple):
    """A decision is a person's verdict, "same" or "different", on two records by name."""

    verdict: str
    left: str
    right: str
    made_at: str = ""
    number: int = 0


class Judgement(NamedTuple):
    """A judgement is a language model's verdict on two records, by number, as they were when it was asked."""

    left: int
    right: int
    digests: str
    """The digests of both records' matched fields. The judgement lapses when those change."""
    model: str
    verdict: str
    """"same", "different" or "unsure"."""
    reason: str
    made_at: str
    truth: str | None = None
    """In a trial of the model, what the barcodes, a pin or a person say. It is None for an ordinary question."""
    own_score: float | None = None
    """In a trial, the score that the pair had without its label."""


class ReviewPair(NamedTuple):
    """This names two records, by number, that a person should look at, with their score."""

    left: int
    right: int
    score: float

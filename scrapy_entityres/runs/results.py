"""The stages of a run return these values. The command or the pipeline that called them tells the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scrapy_entityres.records.journal import CrawlSize
from scrapy_entityres.resolver import Counts


@dataclass(frozen=True)
class StepResult:
    """This is the result of one step of bringing a store up to date, such as upserting a run or delisting offers."""

    records: Sequence[int] = ()
    """The numbers of the records that took in items or other records."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class RunResult:
    """This is the result of upserting and matching all that waited in a store."""

    entity_ids: list[str] = field(default_factory=list)
    """The entities that the run touched, in order."""
    counts: Counts = field(default_factory=Counts)
    arrived: CrawlSize | None = None
    """What came into a store that held records already."""
    is_incremental: bool = False
    """Whether the counts are of some records and their neighbours, and not of the whole store."""
    notes: Sequence[str] = ()
    """What happened as it should, such as how many offers were delisted."""
    warnings: Sequence[str] = ()
    """What the user may have to put right."""

"""A step is one thing that a reviewer did. Each tab keeps its own steps, and sends one back to have it undone."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from scrapy_entityres.errors import InputError
from scrapy_entityres.records.journal import Decision


class Step(NamedTuple):
    """A step holds all that is needed to take it back, so that a server which was started later can do so."""

    kind: str
    """"answer" or "skip" for a question, and "edit" for a split or a join."""
    told: str
    decisions: tuple[int, int, str] | None = None
    """The numbers of the first and the last decision that it made, and their time."""
    label: tuple[int, int, str] | None = None
    """The numbers of two records, and the verdict that it wrote into a sample's file."""
    skipped: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of_decisions(cls, kind: str, told: str, made: Sequence[Decision]) -> Self:
        return cls(kind, told, decisions=(made[0].number, made[-1].number, made[0].made_at))

    @classmethod
    def from_json(cls, given: Any) -> Self:
        try:
            decisions, label = (given[name] and _numbers_and_text(*given[name]) for name in ("decisions", "label"))
            skipped = tuple((int(left), int(right)) for left, right in given["skipped"])
            return cls(str(given["kind"]), str(given["told"]), decisions or None, label or None, skipped)
        except (KeyError, TypeError, ValueError, OverflowError):
            raise InputError("Send a step as this server gave it.") from None

    def has_made(self, decision: Decision) -> bool:
        """The time tells a decision from one of the same number in another store."""
        first, last, made_at = self.decisions or (0, 0, "")
        return first <= decision.number <= last and decision.made_at == made_at


def _numbers_and_text(first: Any, second: Any, text: Any) -> tuple[int, int, str]:
    return int(first), int(second), str(text)

"""This module reads what the review page posts, and has the review session do it."""

from collections.abc import Callable

from scrapy_entityres.errors import InputError
from scrapy_entityres.review.session import ReviewSession
from scrapy_entityres.review.shown import Json
from scrapy_entityres.review.steps import Step


def _answer(review: ReviewSession, body: Json) -> Json:
    verdict, a, b = _texts(body, "verdict", "a", "b")
    return review.answer(verdict, a, b, warns=bool(body.get("warn")))


def _join(review: ReviewSession, body: Json) -> Json:
    a, b = _texts(body, "a", "b")
    return review.join(a, b, warns=bool(body.get("warn")))


def _split(review: ReviewSession, body: Json) -> Json:
    """The members in `others` leave together with the named one."""
    return review.split([*_texts(body, "name"), *_names(body.get("others", []))])


def _refuse(review: ReviewSession, body: Json) -> Json:
    [name] = _texts(body, "name")
    return review.refuse(name, _names(body.get("others")))


def _undo(review: ReviewSession, body: Json) -> Json:
    return review.undo(Step.from_json(body["step"]) if "step" in body else None)


def _texts(body: Json, *names: str) -> list[str]:
    if not body.keys() >= set(names):
        raise InputError(f"Send a JSON object with {', '.join(names)}.")
    return [str(body[name]) for name in names]


def _names(others: object) -> list[str]:
    if not isinstance(others, list):
        raise InputError("Send a list of records' names as others.")
    return list(map(str, others))


ACTIONS: dict[str, Callable[[ReviewSession, Json], Json]] = {
    "/answer": _answer,
    "/join": _join,
    "/split": _split,
    "/refuse": _refuse,
    "/undo": _undo,
}

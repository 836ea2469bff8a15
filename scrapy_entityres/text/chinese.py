"""This module gives the simplified form of a Chinese character. Records' names depend on it, so it must not change."""

from functools import cache
from pathlib import Path


def simplified(character: str) -> str:
    return _table().get(character, character)


@cache
def _table() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    return {pair[0]: pair[1] for line in lines if not line.startswith("#") for pair in line.split()}

"""A long task reports how far it has come through a `Progress` function."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""It is given the name of a stage and the share of it that is done."""
Warn = Callable[[str], None]


def quiet(stage: str, done: float) -> None:
    """The `Progress` that shows nothing."""

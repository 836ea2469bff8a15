"""A feature is one number that describes a pair or a word. Each is a small function, and belongs to one group.

The function's name is the feature's name, and its docstring's first line is the feature's sentence in `explain` and
in docs/features.md.
"""

from collections.abc import Callable, Mapping
from enum import IntEnum
from functools import partial
from itertools import product
from typing import Any, Generic, NamedTuple, TypeVar

from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.runtime.arrays import Array

Subject = TypeVar("Subject")
Function = TypeVar("Function", bound=Callable[..., Array])


class Direction(IntEnum):
    """This is the way in which more of a feature may move the pair model's score.

    A network that only grows surer with more agreement can't use a feature to recognise a data set, and so it does
    better on shops that it has not seen.
    """

    AGAINST = -1
    EITHER = 0
    FOR = 1


AGAINST, EITHER, FOR = Direction


class Choice(NamedTuple):
    """A function that takes a further argument gives a feature for each choice of it."""

    argument: Any
    phrase: str
    """It takes the argument's place in the sentence."""


class Feature(NamedTuple):
    """This is a feature's entry in the catalogue."""

    name: str
    sentence: str
    direction: Direction


class FeatureGroup(Generic[Subject]):
    """These features are computed from one subject, which holds what several of them need."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.features: list[Feature] = []
        self._functions: dict[str, Callable[[Subject], Array]] = {}

    def feature(self, direction: Direction = EITHER, **choices: Mapping[str, Choice]) -> Callable[[Function], Function]:
        """Add the decorated function. With `choices`, each feature's name starts with the keys that were chosen."""

        def add(function: Function) -> Function:
            sentence = (function.__doc__ or "").partition("\n")[0]
            for keys in product(*choices.values()):
                chosen = {parameter: choices[parameter][key] for parameter, key in zip(choices, keys, strict=True)}
                phrases = {parameter: each.phrase for parameter, each in chosen.items()}
                arguments = {parameter: each.argument for parameter, each in chosen.items()}
                name = "_".join([*keys, function.__name__])
                self.features.append(Feature(name, sentence.format(**phrases), direction))
                self._functions[name] = partial(function, **arguments)
            return function

        return add

    def of(self, subject: Subject) -> Features:
        return {name: function(subject) for name, function in self._functions.items()}


SIDES = {"short": Choice(0, "the shorter title"), "long": Choice(1, "the longer title")}
"""The left listing of a pair is the one whose title says less."""

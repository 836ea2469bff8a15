"""SciPy takes half a second to import, which a report or a night without new offers need not wait for."""

from importlib import import_module
from typing import Any


class _LazyModule:
    """This stands for a module, and imports it when it is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)


sparse: Any = _LazyModule("scipy.sparse")

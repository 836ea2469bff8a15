"""Compared runs and fitted models are cached under a digest of all the data, code and libraries behind them."""

import pickle
from collections.abc import Iterable
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path

import labelled

import scrapy_entityres
from training.runs import TrainingRun, runs_of
from training.sets import INVENTED, TITLES

_LIBRARIES = ("ftfy", "jax", "jaxlib", "lightgbm", "numpy", "optax", "rapidfuzz", "scipy")
_TRAINING = Path(__file__).parent
_PACKAGE = Path(scrapy_entityres.__file__).parent
# These read the runs and don't make them, so an experiment with them fits again but compares nothing again.
_FITTING = [
    _TRAINING / f"{name}.py" for name in ("fit", "networks", "boosting", "fingerprint", "tables", "rules", "__main__")
]


class Cache:
    """A cache is a folder, which may be deleted at any time."""

    def __init__(self, folder: Path, data: Path) -> None:
        self._folder = folder
        self._data = data
        sources = [
            path
            for root in (_PACKAGE, _TRAINING)
            for path in root.rglob("*")
            if path.suffix in (".py", ".toml", ".txt")
        ]
        comparing = sorted({*sources, Path(labelled.__file__)} - set(_FITTING))
        self._comparing = _digest([*map(version, _LIBRARIES), *comparing])
        self._fitting = _digest([*_FITTING, _TRAINING / "probe.jsonl"])

    def runs_path(self, family: str) -> Path:
        files = sorted((self._data / (TITLES if family in INVENTED else family)).iterdir())
        return self._folder / f"runs-{family}-{_digest([self._comparing, *files])}.pickle"

    def model_path(self, families: Iterable[str]) -> Path:
        runs = [self.runs_path(family).name for family in families]
        return self._folder / f"model-{_digest([self._fitting, *runs])}.json"

    def build_runs(self, family: str) -> Path:
        path = self.runs_path(family)
        if not path.exists():
            write_whole(path, pickle.dumps(list(runs_of(self._data, family))))
        return path

    def runs(self, family: str) -> list[TrainingRun]:
        runs: list[TrainingRun] = pickle.loads(self.build_runs(family).read_bytes())
        return runs


def write_whole(path: Path, content: bytes) -> None:
    """A fit that is stopped must leave no half-written file for the next one to trust."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(content)
    unfinished.replace(path)


def _digest(parts: Iterable[str | Path]) -> str:
    found = blake2b(digest_size=8)
    for part in parts:
        found.update(part.read_bytes() if isinstance(part, Path) else part.encode())
        found.update(b"\0")
    return found.hexdigest()

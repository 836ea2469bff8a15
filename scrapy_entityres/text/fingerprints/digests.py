"""This module gives hashes that are the same in every process and every release."""

import json
import tomllib
from hashlib import blake2b
from pathlib import Path
from typing import Any


def digest(text: str, size: int = 10) -> str:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=size).hexdigest()


def key_number(text: str) -> int:
    """Give a signed 64-bit number for a blocking key."""
    return int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest(), signed=True)


def model_digest(version: str, data: Any) -> str:
    """Give a digest of a version of some code, and of the JSON values that it matches by."""
    return digest(json.dumps([version, data], sort_keys=True), 16)


def read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))

"""This module handles the files of a SQLite store, so that one user's report can't lock another user out.

Any connection makes a `-wal` and a `-shm` file beside the store, which belong to whoever came first. The store's owner
can't write while they are someone else's. So a reader who is not the owner, or who may not write, reads a copy.
"""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from scrapy_entityres.errors import StoreError

_COPY_ATTEMPTS = 20


def beside(path: Path, ending: str) -> Path:
    real = path.resolve()
    return real.with_name(real.name + ending)


def can_write(path: Path) -> bool:
    """Tell whether this user may write to an existing store. One that is marked read-only is so for root too."""
    as_effective_user = os.access in os.supports_effective_ids
    is_allowed = all(
        os.access(each, os.W_OK, effective_ids=as_effective_user) for each in (path, path.resolve().parent)
    )
    return is_allowed and bool(path.stat().st_mode & 0o222)


def is_own(path: Path) -> bool:
    """Tell whether the files that this user's connection makes will be the owner's. SQLite sees to that for root."""
    return not hasattr(os, "geteuid") or os.geteuid() in (0, path.stat().st_uid)


def lock_file(path: Path) -> Path:
    """Give the store's lock file. A new one gets the store's permissions and, as far as it may, its owner."""
    lock = beside(path, "-lock")
    with suppress(FileExistsError):
        lock.touch(exist_ok=False)
        shutil.copymode(path, lock)
        with suppress(AttributeError, PermissionError):
            os.chown(lock, -1, path.stat().st_gid)
            os.chown(lock, path.stat().st_uid, -1)
    return lock


def copy_for_reading(path: Path, target: Path) -> None:
    """Copy a store as it is at one moment, without making any file beside it."""
    for _ in range(_COPY_ATTEMPTS):
        with suppress(FileNotFoundError, sqlite3.OperationalError):  # A writer has just closed the store.
            if _copy_in_use(path, target) if beside(path, "-shm").exists() else _copy_at_rest(path, target):
                return
        for each in target.parent.iterdir():
            each.unlink()
        time.sleep(0.05)
    raise StoreError(
        f"{path}: can't use the store: it can't be copied for reading. Check that its -wal and -shm files can be read, "
        f"and that {target.parent.parent} has room for it."
    )


def _copy_in_use(path: Path, target: Path) -> bool:
    source = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&readonly_shm=1", uri=True)
    with closing(source), closing(sqlite3.connect(target)) as copy:
        source.backup(copy)
    return True


def _copy_at_rest(path: Path, target: Path) -> bool:
    """Copy the files of a store that nobody has open, and tell whether that stayed so."""
    files = {path: target} | ({log: beside(target, "-wal")} if (log := beside(path, "-wal")).exists() else {})
    before = list(map(_stamp, files))
    for source, copy in files.items():
        shutil.copyfile(source, copy)
    return list(map(_stamp, files)) == before and not beside(path, "-shm").exists()


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_mtime_ns, path.stat().st_size

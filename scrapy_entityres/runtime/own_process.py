"""The `entityres` command and the workers tune their own process. A user's crawler or script is left as it is."""

import atexit
import ctypes
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

# The batches already use every core, and threads of numpy's own would only spin beside them.
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
# These are the numbers of glibc's M_MMAP_THRESHOLD and M_TRIM_THRESHOLD, each with its size in bytes.
_MALLOC_OPTIONS = {-3: 2**25, -1: 2**26}
# A worker waits while a thread here reads its result, and that thread needs the GIL for every 64 kB.
_SWITCH_SECONDS = 0.0005
_PARENT_CHECK_SECONDS = 0.5


@contextmanager
def tuned_for_a_command() -> Iterator[None]:
    """Pause garbage collection, which would search millions of objects again and again, and find no cycles."""
    is_own_process = "numpy" not in sys.modules
    if is_own_process:
        os.environ.update(ONE_BLAS_THREAD | os.environ)
        _keep_freed_memory()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(min(interval, _SWITCH_SECONDS))
    with collecting_garbage(False):
        try:
            yield
        finally:
            sys.setswitchinterval(interval)
            if is_own_process:
                gc.freeze()  # Python would search every cached word for cycles on its way out.


@contextmanager
def collecting_garbage(is_on: bool) -> Iterator[None]:
    """Switch the collector for a while. A command that serves a page for hours needs it on."""
    was_on = gc.isenabled()
    (gc.enable if is_on else gc.disable)()
    try:
        yield
    finally:
        (gc.enable if was_on else gc.disable)()


def prepare_worker(parent: int, *modules: str) -> None:
    """Tune a new worker process, and import the modules that its jobs will need."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group, and is the parent's.
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    gc.disable()
    _keep_freed_memory()
    atexit.register(os._exit, 0)  # A worker has nothing to save, and its parent would wait while it freed its caches.
    for module in modules:
        import_module(module)


def _keep_freed_memory() -> None:
    """glibc would give a batch's arrays back to the system, and have every page cleared again for the next batch."""
    if mallopt := sys.platform == "linux" and getattr(ctypes.CDLL(None), "mallopt", None):
        for option, size in _MALLOC_OPTIONS.items():
            mallopt(option, size)


def _exit_with(parent: int) -> None:
    """End this process once its parent has gone. It would otherwise keep the parent's standard error open for ever."""
    if os.name != "posix":  # Elsewhere a process keeps its parent's number, and a launcher may stand between them.
        return
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(1)

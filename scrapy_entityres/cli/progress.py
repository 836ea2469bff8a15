"""This module shows a progress bar on standard error, when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from scrapy_entityres.runtime.progress import Progress, quiet

# Where each stage starts and ends on the bar, by its usual share of the time.
_STAGES = {"reading": (0, 12), "storing": (12, 15), "normalising": (15, 40), "blocking": (40, 50), "scoring": (50, 78),
           "clustering": (78, 88), "writing": (88, 100)}  # fmt: skip


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield quiet
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting")

        def show(stage: str, done: float) -> None:
            start, end = _STAGES[stage]
            bar.update(task, description=stage.ljust(11), completed=start + (end - start) * done)
            if stage == "writing" and sys.stdout.isatty():
                bar.stop()  # The bar would draw over the data.

        yield show


@contextmanager
def counting_bar(description: str, total: int) -> Iterator[Callable[[], object]]:
    """Give a function that moves the bar on by one."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn
    from rich.progress import Progress as Bar

    columns = *Bar.get_default_columns(), MofNCompleteColumn()
    with Bar(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))

"""Run a command as a whole process, and measure it. As a script, this is `entityres` with its stages timed."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from unittest.mock import patch


@dataclass
class Measured:
    seconds: float
    gib: float
    """The peak of the resident memory of the process and its workers together."""
    output: str


def measure(*arguments: object) -> Measured:
    import psutil

    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        seconds = time.perf_counter() - start
        output.seek(0)
        measured = Measured(seconds, peak / 2**30, output.read())
    if process.returncode:
        raise SystemExit(measured.output)
    return measured


def entityres(*arguments: object) -> tuple[Measured, dict[str, float]]:
    """Also gives the seconds of each stage."""
    measured = measure(__file__, *arguments)
    return measured, json.loads(measured.output.splitlines()[-1])


def main() -> None:
    seconds: Counter[str] = Counter()
    stage, since = "start-up", time.perf_counter()

    def progress(name: str, done: float) -> None:
        nonlocal stage, since
        seconds[stage] += time.perf_counter() - since
        stage, since = name, time.perf_counter()

    from scrapy_entityres import cli

    with patch("scrapy_entityres.cli.progress.progress_bar", lambda: nullcontext(progress)):
        code = cli.main(sys.argv[1:])
    progress("", 0)
    print(json.dumps({name: round(value, 1) for name, value in seconds.items()}))
    sys.exit(code)


if __name__ == "__main__":
    main()

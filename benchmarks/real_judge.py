"""Check `entityres judge` against a real llama.cpp server, which this starts on loopback.

Usage: python benchmarks/real_judge.py MODEL.gguf [--server PATH]

conda-forge has llama.cpp. Any instruction-tuned model will do, since this checks the protocol and not the verdicts.
"""

from __future__ import annotations

import argparse
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

from scrapy_entityres import resolve

KINDS = ("Wheat Beer", "Oat Biscuits", "Hand Soap", "Green Tea", "Tomato Sauce", "Dish Sponge")
BRANDS = ("Brenna", "Norvik", "Tavero", "Lumara", "Sonaro", "Korvex")


@contextmanager
def llama_server(program: str, model: Path, key: str) -> Iterator[str]:
    """Start the server, and give its address once the model is loaded."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [program, "--model", str(model), "--host", "127.0.0.1", "--port", str(port), "--api-key", key]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not is_ready(port):
                if process.poll() is not None:
                    raise SystemExit(f"The server did not start. To see why, run: {' '.join(command[:3])}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def is_ready(port: int) -> bool:
    with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
        return True
    return False


def entityres(*arguments: str, key: str = "") -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "scrapy_entityres", *arguments]
    return subprocess.run(command, env=os.environ | {"OPENAI_API_KEY": key}, capture_output=True, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--server", default="llama-server", help="the program (default: llama-server)")
    arguments = parser.parse_args()
    rows = [
        {"source": source, "id": brand, "title": f"{brand} Fine {kind} {word} 500 g"}
        for brand, kind in zip(BRANDS, KINDS, strict=True)
        for source, word in (("a", "Classic"), ("b", "Traditional"))
    ]
    key = secrets.token_hex()
    with tempfile.TemporaryDirectory() as folder, llama_server(arguments.server, arguments.model, key) as url:
        store = str(Path(folder, "s.db"))
        resolve(rows, store=store)
        judge = "judge", "--store", store, "--url", url, "--model", arguments.model.stem, "--timeout", "300"
        refused, done, again = (entityres(*judge, key=each) for each in ("wrong key", key, key))
        events = map(json.loads, entityres("log", "--store", store).stdout.splitlines())
        verdicts = [each for each in events if each["event"] == "judge"]
    print(refused.stderr, done.stderr, *(f"{each['rule']}: {each['cause']}" for each in verdicts), sep="\n")
    assert "refused the key" in refused.stderr
    assert (done.returncode, "tokens:" in done.stderr, bool(verdicts)) == (0, True, True)
    assert "no doubtful pair left" in again.stderr
    print("The check passed.")


if __name__ == "__main__":
    main()

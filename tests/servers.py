"""Real servers on loopback. Without one of the programs its tests skip, unless CI is set: then they fail."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "hunter2secret"
# Dask finds its own address by asking for the route to a public one, and tests stay on loopback.
DASK = """
import runpy, sys
import distributed.utils
distributed.utils._get_ip = lambda *arguments, **options: "127.0.0.1"
runpy.run_module("distributed.cli." + sys.argv.pop(1), run_name="__main__")
"""


def program(*names):
    path = os.pathsep.join([os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port):
    for _ in range(1200):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return
        time.sleep(0.05)
    pytest.fail(f"nothing listens on port {port}")


class Processes:
    def __init__(self):
        self.port, self.folder, self.processes = free_port(), Path(tempfile.mkdtemp()), []

    def start(self, *command):
        quiet = subprocess.DEVNULL
        self.processes.append(subprocess.Popen(list(map(str, command)), cwd=self.folder, stdout=quiet, stderr=quiet))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            process.kill()
            process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


class Redis(Processes):
    def __init__(self):
        server = program("redis-server")
        super().__init__()
        self.start(server, "--bind", "127.0.0.1", "--port", self.port, "--save", "")
        self.address = f"redis://127.0.0.1:{self.port}"
        wait_for_port(self.port)


class Dask(Processes):
    def __init__(self, workers):
        from distributed import Client

        super().__init__()
        self.address, common = f"tcp://127.0.0.1:{self.port}", ["--host", "127.0.0.1", "--no-dashboard"]
        common += ["--dashboard-address", "127.0.0.1:0"]
        self.start(sys.executable, "-c", DASK, "dask_scheduler", "--port", self.port, *common)
        for _ in range(workers):
            self.start(sys.executable, "-c", DASK, "dask_worker", self.address, "--no-nanny", "--nthreads", 1, *common)
        with Client(self.address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(workers, 90)


class Postgres(Processes):
    def __init__(self):
        self._bin = Path(program("pg_ctl")).parent
        super().__init__()
        self._names, self._user = count(), "nobody" if os.geteuid() == 0 else None  # It won't run as root.
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "shop", "--pwfile=password", "-A", "password", "-E", "UTF8", "--locale=C", "-N")
        self.control("start")

    def control(self, *action):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, *action)

    def new_database(self):
        import psycopg

        address, name = f"postgresql://shop:{PASSWORD}@127.0.0.1:{self.port}/", f"d{next(self._names)}"
        with psycopg.connect(address + "postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return address + name

    def __exit__(self, *error):
        self.control("-m", "immediate", "stop")
        super().__exit__()

    def _run(self, name, *options):
        command = [self._bin / name, "-D", "data", *options]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

"""This module reads the files of a pinned commit with git. Nothing is checked out, and nothing in a clone is run."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from labelled_sets.errors import BuildError


class Origin(NamedTuple):
    """An origin is one commit of a GitHub repository, which is named as `owner/name`."""

    repository: str
    commit: str

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}.git"


@dataclass(frozen=True)
class Snapshot:
    """A snapshot gives the files of one origin, from a git directory that has its commit."""

    origin: Origin
    git_dir: Path

    def read(self, path: str) -> bytes:
        return self._output(path, "cat-file", "blob")

    def paths_in(self, folder: str, ending: str) -> list[str]:
        """List the files of a folder whose names have this ending, sorted."""
        names = self._output(folder, "ls-tree", "--name-only", "-z").decode().split("\0")
        return [f"{folder}/{name}" for name in sorted(names) if name.endswith(ending)]

    def _output(self, path: str, *command: str) -> bytes:
        repository, commit = self.origin
        failure = f'{repository} at {commit[:10]}: can\'t read "{path}" from the clone in {self.git_dir}'
        return _git(self.git_dir, *command, f"{commit}:{path}", failure=failure)


@dataclass(frozen=True)
class Clones:
    """This is a folder of clones. If it `downloads`, it gets what it lacks from GitHub."""

    folder: Path
    downloads: bool

    def snapshot(self, origin: Origin) -> Snapshot:
        git_dir = self._downloaded(origin) if self.downloads else self._existing(origin)
        return Snapshot(origin, git_dir)

    def _existing(self, origin: Origin) -> Path:
        owner, name = origin.repository.split("/")
        candidates = [
            parent / spelling
            for parent in (self.folder / owner, self.folder)
            for spelling in (f"{name}/.git", f"{name}.git", name)
        ]
        git_dir = next((each for each in candidates if (each / "HEAD").is_file()), None)
        if git_dir is None:
            advice = f"git clone {origin.url} {self.folder / origin.repository}"
            raise BuildError(f"{self.folder} has no clone of {origin.repository}. Make one: {advice}")
        advice = f"git --git-dir {git_dir} fetch {origin.url} {origin.commit}"
        failure = f"the clone of {origin.repository} lacks the commit {origin.commit}. Fetch it: {advice}"
        _git(git_dir, "cat-file", "-e", f"{origin.commit}^{{commit}}", failure=failure)
        return git_dir

    def _downloaded(self, origin: Origin) -> Path:
        """Fetch the commit without its history or its files. Git then fetches each file when it is first read."""
        git_dir = self.folder / f"{origin.repository}.git"
        failure = f"can't download the commit {origin.commit} of {origin.url}"
        git_dir.mkdir(parents=True, exist_ok=True)
        _git(git_dir, "init", "--quiet", "--bare", failure=failure)
        _git(git_dir, "config", "remote.origin.url", origin.url, failure=failure)
        pin = f"refs/pinned/{origin.commit}"
        if not _git(git_dir, "for-each-ref", pin, failure=failure):
            _git(
                git_dir, "fetch", "--depth=1", "--filter=blob:none", "origin", f"{origin.commit}:{pin}", failure=failure
            )
        return git_dir


def _git(git_dir: Path, *arguments: str, failure: str) -> bytes:
    """Run git and return its output. If it fails, raise `failure` with git's own message below it."""
    # GitHub answers for a deleted repository by asking for a password.
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    # Each file arrives as a pack of its own, and many packs would start a repack in the background.
    command = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "--git-dir", str(git_dir), *arguments]
    try:
        result = subprocess.run(command, capture_output=True, env=environment)
    except FileNotFoundError:
        raise BuildError("git is not on the PATH. Install it, and run this again.") from None
    if result.returncode:
        raise BuildError(f"{failure}\n  git: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout

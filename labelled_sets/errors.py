"""This module holds the error that stops a set from being built."""


class BuildError(Exception):
    """A repository, a commit or a file is missing, or the result is not the expected one. The message names it."""

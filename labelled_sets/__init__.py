"""This package builds the labelled product sets from the public repositories that hold their data.

`git.py` reads the files of the commits in `origins.py`, a function in `converters` turns them into a set, and
`output.py` checks and writes it. docs/data.md describes the sets and credits their makers.
"""

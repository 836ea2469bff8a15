"""This package rebuilds the product model. See docs/model.md."""

import sys
from pathlib import Path

SEED = 0
"""Every draw of a fit starts from this. The runs of a set are drawn from the set's name."""

# The labelled sets are read and scored by the benchmarks' modules.
sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))

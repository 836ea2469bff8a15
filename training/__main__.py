"""Fit the product model, write its weights, and print how well it does on sets that are left out of the fit.

Usage: python -m training DATA_DIR [--only weights|tables] [--cache DIR] [-o FILE]
"""

import argparse
import json
import warnings
from pathlib import Path

from loky import ProcessPoolExecutor

from scrapy_entityres.products.scoring.network import WEIGHTS, read_model
from scrapy_entityres.runtime.executors import cores
from training import tables
from training.fit import fit
from training.networks import to_json
from training.runs import AFTER_CACHE, FAMILIES, GROUPS, NEVER_FITTED, cached_runs, code_digest

# Each fit takes a few gigabytes.
_MOST_AT_ONCE = 3


def build(data: Path, family: str, cache: Path) -> None:
    cached_runs(data, family, cache)


def fit_without(data: Path, cache: Path, left_out: tuple[str, ...]) -> Path:
    """Fit a model without some sets, unless the cache has one from the same code, and give its file."""
    path = cache / f"model-{code_digest()}-{'-'.join(left_out) or 'whole'}.json"
    if not path.exists():
        model = fit([run for family in FAMILIES if family not in left_out for run in cached_runs(data, family, cache)])
        saved = {name: to_json(network) for name, network in model._asdict().items()}
        path.write_text(json.dumps(saved, separators=(",", ":")) + "\n", encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("weights", "tables"))
    parser.add_argument("--cache", type=Path, default=Path(".cache/training"), help="where features are kept")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    data, only, cache = arguments.data, arguments.only, arguments.cache / code_digest(AFTER_CACHE)
    wanted = [*(name for group in GROUPS for name in group), *NEVER_FITTED, "titles_large"]
    if missing := [name for name in wanted if not (data / name / "records.jsonl").exists()]:
        parser.error(f"{data} lacks these sets: {', '.join(missing)}. See docs/data.md.")

    warnings.filterwarnings("ignore", "A worker was restarted")  # Loky takes a fit's memory for a leak.
    with ProcessPoolExecutor(min(cores(), _MOST_AT_ONCE), env={"OPENBLAS_NUM_THREADS": "1"}) as executor:
        for job in [executor.submit(build, data, family, cache) for family in FAMILIES]:
            job.result()
        whole = executor.submit(fit_without, data, cache, ())
        fits = [(group, executor.submit(fit_without, data, cache, group)) for group in GROUPS if only != "weights"]
        if only != "tables":
            arguments.output.write_bytes(whole.result().read_bytes())
        if only != "weights":
            models = {name: read_model(job.result()) for group, job in [*fits, (NEVER_FITTED, whole)] for name in group}
            jobs = {name: executor.submit(tables.measure, data / name, model) for name, model in models.items()}
            print(tables.as_text({name: job.result() for name, job in sorted(jobs.items())}))


if __name__ == "__main__":
    main()

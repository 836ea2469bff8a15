"""Fit the product model, write its weights, and print how well it does on sets that are left out of the fit.

Usage: python -m training DATA_DIR [--only weights|tables] [--cache DIR] [-o FILE] [--left-out DIR]
"""

import argparse
import json
import warnings
from pathlib import Path

from loky import ProcessPoolExecutor

from scrapy_entityres.products.scoring.network import WEIGHTS, read_model
from scrapy_entityres.runtime.executors import cores
from training import tables
from training.cache import Cache, write_whole
from training.fingerprint import feature_means
from training.fit import fit
from training.networks import to_json
from training.sets import FAMILIES, GROUPS, NEVER_FITTED, TITLES

# Each fit takes a few gigabytes.
_MOST_FITS = 3
# The last bits of a sum depend on how many threads share it.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"}


def fit_without(cache: Cache, left_out: tuple[str, ...]) -> Path:
    """Fit a model without some sets, unless the cache has it, and give its file."""
    families = [family for family in FAMILIES if family not in left_out]
    path = cache.model_path(families)
    if not path.exists():
        model = fit([run for family in families for run in cache.runs(family)])
        saved = {name: to_json(network) for name, network in model._asdict().items()}
        saved["feature_means"] = feature_means()
        write_whole(path, json.dumps(saved, separators=(",", ":")).encode() + b"\n")
    return path


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("weights", "tables"))
    parser.add_argument("--cache", type=Path, default=Path(".cache/training"), help="where runs and models are kept")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    parser.add_argument("--left-out", type=Path, help="a folder that gets, for each set, the model fitted without it")
    arguments = parser.parse_args()
    wanted = [*(name for group in GROUPS for name in group), *NEVER_FITTED, TITLES]
    if missing := [name for name in wanted if not (arguments.data / name / "records.jsonl").exists()]:
        parser.error(f"{arguments.data} lacks these sets: {', '.join(missing)}. See docs/data.md.")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    cache = Cache(arguments.cache, arguments.data)
    warnings.filterwarnings("ignore", "A worker was restarted")  # Loky takes a fit's memory for a leak.
    with ProcessPoolExecutor(min(cores(), _MOST_FITS), env=_ONE_THREAD) as executor:
        list(executor.map(cache.build_runs, FAMILIES))
        fits = {NEVER_FITTED: executor.submit(fit_without, cache, ())}
        if arguments.only != "weights":
            fits |= {group: executor.submit(fit_without, cache, group) for group in GROUPS}
        if arguments.only != "tables":
            arguments.output.write_bytes(fits[NEVER_FITTED].result().read_bytes())
        if arguments.only == "weights":
            return
        measurements = {}
        for group, job in fits.items():
            for name in group:
                if arguments.left_out:
                    write_whole(arguments.left_out / f"{name}.json", job.result().read_bytes())
                measurements[name] = executor.submit(tables.measure, arguments.data / name, read_model(job.result()))
        print(tables.as_text({name: job.result() for name, job in sorted(measurements.items())}))


if __name__ == "__main__":
    main()

"""`make test-quick` has tests for every package."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_every_package_has_quick_tests(request):
    """A package's tests are in the folder `tests/NAME` or in the file `tests/test_NAME.py`."""
    config = request.config
    if config.args_source is not config.ArgsSource.TESTPATHS or config.option.keyword or config.getoption("lf", False):
        pytest.skip("only some of the tests were collected")
    modules = [*ROOT.glob("*/__init__.py"), *ROOT.glob("scrapy_entityres/*/__init__.py")]
    packages = {module.parent.name for module in modules} - {"scrapy_entityres"} | {"benchmarks"}
    quick = [test.path for test in request.session.items if not test.get_closest_marker("slow")]
    places = {path.relative_to(ROOT / "tests").parts[0] for path in quick}
    assert [name for name in sorted(packages) if places.isdisjoint({name, f"test_{name}.py"})] == []

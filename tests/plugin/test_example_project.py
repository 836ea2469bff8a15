import json
import runpy
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[2] / "example_project"


def test_the_demo_finds_exactly_the_catalogue_s_products(tmp_path):
    shown = subprocess.run([sys.executable, PROJECT / "demo.py", tmp_path], capture_output=True, text=True, check=True)
    products = runpy.run_path(str(PROJECT / "demo_shops" / "catalogue.py"))["PRODUCTS"]
    survivors = json.loads((tmp_path / "products.json").read_text())
    expected = sorted([listed[-2] for listed in product if listed] for product in products)
    assert sorted([offer["title"] for offer in survivor["offers"]] for survivor in survivors) == expected
    assert all(offer["currency"] == "EUR" for survivor in survivors for offer in survivor["offers"])
    lines = [" ".join(line.split()) for line in shown.stdout.splitlines()]
    assert "B-101 Aurel Vega 8 256GB Phones 579.00 *559.00 569.00 EUR 559.00 569.00 20.00 3 18.8 15.9" in lines
    assert "kaufhalle 13 9 0.692 97.0 8 8 0 0 1 0" in lines
    below_map = lines[lines.index("$ entityres matrix --only below-map") :]
    assert [line.split()[0] for line in below_map if line.startswith("B-")] == ["B-100", "B-105"]
    kinds = [line.split()[0] for line in lines[lines.index("Changes") + 4 : -2]]
    assert kinds == ["undercut"] * 2 + ["drop"] * 3 + ["rise", "sold_out", "delisted"]
    assert (tmp_path / "report.html").exists()
    assert shown.stderr == ""

import json
import runpy
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[2] / "example_project"


def test_the_demo_finds_exactly_the_catalogue_s_products(tmp_path, monkeypatch):
    shown = subprocess.run([sys.executable, PROJECT / "demo.py", tmp_path], capture_output=True, text=True, check=True)
    monkeypatch.syspath_prepend(PROJECT)
    products = runpy.run_module("demo_shops.catalogue")["PRODUCTS"]
    survivors = json.loads((tmp_path / "products.json").read_text())
    expected = sorted([listed[-2] for listed in product if listed] for product in products)
    assert sorted([offer["title"] for offer in survivor["offers"]] for survivor in survivors) == expected
    assert all(offer["currency"] == "EUR" for survivor in survivors for offer in survivor["offers"])
    lines = [" ".join(line.split()) for line in shown.stdout.splitlines()]
    assert "kaufhalle 55 51 0.927 103.9 50 15 4 31 1 0 0" in lines
    below_map = lines[lines.index("$ entityres matrix --only below-map") :]
    assert [line.split()[0] for line in below_map if line.startswith("B-")] == ["B-100", "B-105"]
    kinds = {line.split(" ")[0] for line in lines[lines.index("Changes") :]}
    assert kinds >= {"undercut", "drop", "rise", "sold_out", "delisted"}
    assert "megamart is now at 479.00 EUR. You are at 499.00, which is 20.00 or 4.2% more. Suggested: 485.00." in lines
    assert (tmp_path / "report.html").exists()
    assert shown.stderr == ""

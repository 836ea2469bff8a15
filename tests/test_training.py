"""The training code fits a model that the package evaluates in the same way, and the shipped one is up to date."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from labelled import Labelled
from offers import invented, write_lines

from scrapy_entityres import resolve
from scrapy_entityres.products.scoring.features import CATALOGUE
from scrapy_entityres.products.scoring.network import WEIGHTS, Inputs, Model, read_model, shipped_model
from training import catalogue
from training.boosting import with_trees
from training.cache import Cache
from training.fingerprint import feature_means
from training.fit import fit
from training.networks import Recipe, examples_of, to_json, train
from training.runs import whole_run
from training.shapes import shapes


def labelled(products):
    rows = [row | {"id": f"{row['source']}-{row['id']}"} for row in invented(products)]
    return Labelled("invented", rows, {row["id"]: row["id"].partition("-")[2] for row in rows})


def test_a_fitted_model_learns_from_pairs_and_words_and_survives_its_file(tmp_path):
    rng, size = np.random.default_rng(0), 6000
    cosine, rarity = rng.random(size, np.float32), rng.random(2 * size, np.float32)
    same = ((cosine > 0.4) & (rarity[::2] < 0.6)).astype(np.float32)
    inputs = Inputs({"gram_cosine": cosine}, {"rarity": rarity}, np.arange(2 * size + 1))
    examples = [examples_of(inputs, same, np.ones(size))]
    network = train(examples, Recipe(steps=400, noise=0.05, is_monotone=False))
    final = with_trees(network, examples)
    saved = {name: to_json(each) for name, each in Model(network, network, final)._asdict().items()}
    (tmp_path / "weights.json").write_text(json.dumps(saved))
    model = read_model(tmp_path / "weights.json")
    assert np.mean((model.context.log_odds(inputs) > 0) == same) > 0.95
    assert np.mean((model.final.trees.log_odds(model.final.read(inputs)) > 0) == same) > 0.97
    assert np.allclose(model.final.log_odds(inputs), final.log_odds(inputs), atol=0.01)


def test_a_set_is_stretched_to_runs_that_together_weigh_one():
    runs = shapes(labelled(200), random.Random(0))
    assert np.isclose(sum(weight for _, weight in runs), 1)
    assert {1, 3, 20} <= {len({row["source"] for row in each.rows}) for each, _ in runs}
    assert all(row["id"] in each.truth for each, _ in runs for row in each.rows)


def test_a_run_s_pairs_are_labelled_by_their_records():
    run = whole_run(labelled(50))
    assert run.same.sum() == 150
    assert run.pairs.column("shared_code_rarity")[run.same == 1].min() > 0


def test_the_shipped_features_are_the_ones_that_were_fitted():
    fitted = json.loads(WEIGHTS.read_text("utf-8"))["feature_means"]
    assert all(fitted.values()), "Add an offer to training/probe.jsonl that has each feature whose mean is 0."
    assert feature_means() == pytest.approx(fitted, rel=2e-3, abs=1e-5), "Refit the model, as docs/model.md says."


def test_the_catalogue_has_a_sentence_for_each_feature_that_the_model_reads():
    final = shipped_model().final
    assert sorted([*final.features, *final.word_features]) == sorted(CATALOGUE)
    sentences = [each.sentence for each in CATALOGUE.values()]
    assert len(set(sentences)) == len(sentences)
    assert all(each[0].isupper() and each.endswith(".") for each in sentences)


def test_the_page_of_features_is_written_from_the_catalogue():
    assert (Path(__file__).parents[1] / "docs" / "features.md").read_text("utf-8") == catalogue.page()


@pytest.mark.slow
def test_two_fits_give_one_model_and_it_matches_other_offers(monkeypatch):
    def fitted():
        runs = [replace(whole_run(labelled(size)), family=name) for name, size in (("abt_buy", 150), ("till_au", 120))]
        return fit(runs, effort=0.05)

    model = fitted()
    assert list(map(to_json, model)) == list(map(to_json, fitted()))
    monkeypatch.setattr("scrapy_entityres.profiles.product.shipped_model", lambda: model)
    survivors = resolve(invented(100, seed=7))
    assert (
        sum(
            len({name.partition(":")[2] for name in each["source_ids"]}) == 1 < len(each["seen_in"])
            for each in survivors
        )
        >= 95
    )


def test_a_corrected_label_gives_another_cached_model(tmp_path):
    folder = tmp_path / "data" / "abt_buy"
    folder.mkdir(parents=True)
    write_lines(folder / "records.jsonl", labelled(2).rows)
    paths = []
    for entity in ("1", "2", "1"):
        (folder / "truth.csv").write_text(f"id,entity\nshop0-1,{entity}\n")
        paths.append(Cache(tmp_path / "cache", tmp_path / "data").model_path(["abt_buy"]))
    assert paths[0] == paths[2] != paths[1]

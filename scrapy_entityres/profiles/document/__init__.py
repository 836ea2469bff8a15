"""The `document` profile groups articles with their reposts and rewrites."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from typing import Any

import numpy as np

from scrapy_entityres.matching.blocking import Candidates, Texts
from scrapy_entityres.matching.blocking.hashed import Buckets, within
from scrapy_entityres.matching.scoring.odds import Features
from scrapy_entityres.matching.statistics import CorpusStatistics
from scrapy_entityres.profiles.document.boilerplate import learn_boilerplate, without_boilerplate, without_notices
from scrapy_entityres.profiles.plain import Comparison, PlainListings, PlainProfile, PlainScorer, paired_off, texts_of
from scrapy_entityres.records import names
from scrapy_entityres.records.observations import Record
from scrapy_entityres.runtime.arrays import Array, Ragged, distinct
from scrapy_entityres.text.fingerprints import shingles
from scrapy_entityres.text.fingerprints.minhash import minhash_bands
from scrapy_entityres.text.fingerprints.nearest import nearest_pairs
from scrapy_entityres.text.fingerprints.vectors import cosines, tfidf
from scrapy_entityres.text.normalize import normalize, tokens_of

_LONGEST = 200_000
_BANDS = 24
_SAME_HASH = 3
# Up to this many documents, each also meets its nearest by rare words. That finds rewrites, which share few shingles.
_FEW = 3000
_COPY = 0.5
_STEEPNESS = 20
# A rewrite keeps the rare words and few of the runs. Two reports of one event look much the same, so how much is
# asked depends on the share of the documents that are plainly rewrites.
_PLAIN_REWRITE = 0.25
_REWRITE_BY_SHARE = ((0.05, 0.2), (0.45, 0.12))


class _Rewrites:
    """This blocker pairs each document with its nearest by TF-IDF cosine."""

    def store_keys(self, texts: Texts) -> tuple[Ragged, Sequence[str]]:
        return Ragged.of([[] for _ in texts.keys])

    def candidates(self, texts: Texts, executor: Executor | None = None) -> Candidates:
        if not len(texts.words.values) or len(texts.keys) > _FEW:
            return Candidates(np.zeros(0, np.int64), 0)
        matrix = tfidf(texts.words, len(texts.vocabulary))
        return Candidates(nearest_pairs(matrix, count=10, least=0.1), 1)


class DocumentProfile(PlainProfile[str]):
    """This profile matches an article by its title and its body together, without its site's boilerplate."""

    naming = names.DOCUMENTS
    matched_roles = ("text", "description", "title")
    bare_role = "text"
    default_blockers = (
        Buckets("minhash", lambda texts: texts.prints[:, 1:], window=5),
        Buckets("simhash", lambda texts: shingles.blocks(texts.prints[:, 0], _SAME_HASH + 1), 50, within(_SAME_HASH)),
        _Rewrites(),
    )

    def match_fields(self, record: Record) -> str:
        roles = record.roles
        body = roles.get("text") or roles.get("description", "")
        title, body = normalize(roles.get("title", "")[:_LONGEST]), body[:_LONGEST]
        return f"{title}\n{without_notices(body) or ('' if title else normalize(body))}"

    def in_context(
        self, fields: list[str], sources: list[str], learned: Mapping[str, Any]
    ) -> tuple[list[str], dict[str, Any]]:
        articles = [(title, body) for title, body in (each.split("\n") for each in fields)]
        boilerplate = learn_boilerplate(articles, sources, learned.get("boilerplate", {}))
        hashes = {source: frozenset(each) for source, (_, each) in boilerplate.items()}
        bare = [
            f"{title} {without_boilerplate(body, hashes.get(source, ()))}".strip()
            for (title, body), source in zip(articles, sources, strict=True)
        ]
        return bare, {"boilerplate": boilerplate}

    def texts(self, fields: list[str]) -> Texts:
        running = texts_of(fields, map(tokens_of, fields))
        hashes = shingles.hashes_of(running.vocabulary)
        prints, rows = [np.zeros((0, _BANDS + 1), np.uint64)], [Ragged.of([])[0]]
        for batch in shingles.in_batches(running.words):
            runs = shingles.shingles(Ragged(batch.starts, hashes[batch.values]), 2)
            prints.append(np.column_stack([shingles.simhash(runs), minhash_bands(runs, _BANDS, 3)]))
            rows.append(batch.without_repeats())
        return Texts(fields, Ragged.joined(rows), running.vocabulary, np.concatenate(prints), running.words)

    def scorer(self, listings: PlainListings[str], known: CorpusStatistics | None) -> DocumentScorer:
        return DocumentScorer(listings, known)


class DocumentScorer(PlainScorer[str]):
    """This scorer finds copies, which share most runs of three words, and rewrites, which share the rare words."""

    def compare(self, left: Array, right: Array) -> Comparison:
        features = self._measure(left, right)
        is_across = self.sources[left] != self.sources[right]
        kept = (features["cosine"] - 0.6 * features["overlap"]) * is_across
        is_plain = (kept >= _PLAIN_REWRITE) & (features["overlap"] >= 0.06)
        rewritten = len(distinct(np.append(left[is_plain], right[is_plain]))) / (len(self.fields) + 50)
        learned = {"rewritten": rewritten} | self.learned
        is_first_choice = paired_off(left, right, features["cosine"] * is_across)
        asked = np.where(is_first_choice, np.interp(learned["rewritten"], *_REWRITE_BY_SHARE), _REWRITE_BY_SHARE[1][0])
        odds = _STEEPNESS * np.maximum(features["overlap"] - _COPY, kept - asked)
        is_copy = features["distance"] <= _SAME_HASH / 32
        return Comparison(np.where(is_copy, np.maximum(odds, 5), odds), features, learned)

    def explain(self, left: int, right: int) -> list[str]:
        found = {name: value for name, [value] in self._measure(np.array([left]), np.array([right])).items()}
        return [
            f"{found['overlap']:.0%} of their runs of three words are shared",
            f"The TF-IDF cosine of their words is {found['cosine']:.2f}",
            f"Their SimHashes differ in {found['distance'] * 32:.0f} of 64 bits",
        ]

    @cached_property
    def _hashes(self) -> Array:
        return shingles.hashes_of(self.texts.vocabulary)

    def _measure(self, left: Array, right: Array) -> Features:
        prints = self.texts.prints[:, 0]
        is_said = np.minimum(self.texts.tokens.lengths[left], self.texts.tokens.lengths[right]) > 0
        overlaps = [self._overlap(left[at : at + 2000], right[at : at + 2000]) for at in range(0, len(left), 2000)]
        return {
            "cosine": cosines(tfidf(self.texts.words, len(self.idf), self.idf), left, right),
            "overlap": np.concatenate([np.zeros(0), *overlaps]) * is_said,
            "distance": np.where(is_said, shingles.hamming(prints[left], prints[right]), 64) / 32,
        }

    def _overlap(self, left: Array, right: Array) -> Any:
        listings, places = np.unique(np.append(left, right), return_inverse=True)
        tokens = self.texts.tokens.select(listings)
        runs = shingles.shingles(Ragged(tokens.starts, self._hashes[tokens.values]), 3)
        names, numbers = np.unique(runs.values, return_inverse=True)
        rows = Ragged(runs.starts, numbers).without_repeats()
        return cosines(tfidf(rows, len(names), np.ones(len(names))), *np.split(places, 2))

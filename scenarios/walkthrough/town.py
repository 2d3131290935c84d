"""The Attack chapter's material: a town that hides the clinic's people, and real attacks on it."""

from collections import Counter
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from nearlink.core.base.arrays import Filters
from nearlink.core.encoding.columns import clean_column
from nearlink.core.encoding.encoder import encode
from nearlink.core.hardening.bit_flip import BitFlip
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.scenarios.attacks.clk.graph_matching import graph_matching
from nearlink.scenarios.attacks.methods.resemblance import own_clks
from nearlink.scenarios.attacks.view import Knowledge, View
from nearlink.scenarios.evaluation.in_process import encode_all, seeded_key
from nearlink.scenarios.evaluation.scores import evaluate_rows
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.names import draw_surnames, surname_table
from nearlink.scenarios.people.records import records_of
from nearlink.scenarios.walkthrough.recording import Recording, all_scores, names_of
from nearlink.scenarios.walkthrough.schemas import COLUMNS, VERSION, lesson_schema

_TOWN, _COSTED = 500, 2000
_COUNTED, _PATTERNS, _LISTED = 20_000, 6, 8
_NEAREST = 4


def among_strangers(people: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """These people, and then so many generated ones."""
    strangers = generate(count, seed=seed).tables[0].select(COLUMNS)
    return pl.concat([people.select(COLUMNS), strangers])


def counting(run: Recording) -> dict[str, Any]:
    """The commonest patterns when surnames have a filter of their own, beside the census."""
    schema = lesson_schema("fields", ["surname"])
    surnames = draw_surnames(_COUNTED, np.random.default_rng(run.seed)).to_list()
    cleaned = clean_column(surnames, schema.fields[0], VERSION)
    filters = encode(Records(_COUNTED, {"surname": cleaned}), schema, run.keys.derive)
    patterns = [row.tobytes() for row in filters]
    truth, census = dict(zip(patterns, surnames, strict=True)), surname_table()
    scale = _COUNTED / int(census["count"].sum())
    return {
        "records": _COUNTED,
        "patterns": [
            {"begins": pattern[:4].hex(), "count": count, "truth": truth[pattern]}
            for pattern, count in Counter(patterns).most_common(_PATTERNS)
        ],
        "census": [
            {"name": name, "count": round(count * scale)}
            for name, count in census.select("name", "count").head(_LISTED).rows()
        ],
    }


class Town:
    """The clinic's people, then six neighbours for the puzzle, then strangers."""

    def __init__(self, run: Recording) -> None:
        self._run = run
        clinic = run.holdings["a"].table.select(COLUMNS)
        source = files(__package__).joinpath("neighbours.csv").read_bytes()
        known = pl.concat([clinic, pl.read_csv(source, schema=clinic.schema)])
        table = among_strangers(known, _TOWN - len(known), run.seed)
        self._patients, self._known = len(clinic), len(known)
        self._names, self._records = names_of(table), records_of(table, run.schema)
        rng = np.random.default_rng(run.seed)
        self._sent, self._listed = rng.permutation(_TOWN), rng.permutation(_TOWN)

    def clks(self, schema: Schema) -> Filters:
        noise_key = seeded_key(self._run.seed, "town")
        return encode(self._records, schema, self._run.keys.derive, noise_key)

    def facts(self) -> dict[str, Any]:
        return {
            "names": self._names,
            "rows": self._sent.argsort() + 1,
            "neighbours": list(range(self._patients, self._known)),
            "distinct": len(np.unique(self.clks(self._run.schema), axis=0)),
        }

    def attacked(self, filters: Filters, schema: Schema) -> dict[str, Any]:
        """The attack gets the rows and the list in two unrelated orders, and nothing else."""
        view, listed = View(filters[self._sent], schema), self._records.take(self._listed)
        guesses = graph_matching(view, Knowledge(listed))[self._sent.argsort()]
        own = own_clks(self._records, schema)
        seen, expected = (all_scores(rows, rows, schema) for rows in (filters, own))
        guesses = np.where(guesses < 0, -1, self._listed[guesses])
        np.fill_diagonal(seen, -1)
        nearest = np.argsort(-seen[: self._patients], axis=1, kind="stable")[:, :_NEAREST]
        as_named = expected[np.ix_(guesses, guesses)]
        return {
            "guesses": guesses,
            "seen": seen[: self._known, : self._known].round(2),
            "expected": expected[: self._known, : self._known].round(2),
            "nearest": [
                [{"person": n, "seen": seen[row, n], "expected": as_named[row, n]} for n in others]
                for row, others in enumerate(nearest)
            ],
        }


def defences(run: Recording, town: Town) -> dict[str, dict[str, Any]]:
    """For each defence: what the attack achieves, and what linking loses."""
    schemas = {
        "none": run.schema,
        "noise": replace(run.schema, hardening=(BitFlip(probability=0.1),)),
        "hardened": lesson_schema("hardened"),
    }
    people = generate(_COSTED, seed=run.seed)
    files = [records_of(table, run.schema) for table in people.tables]
    results = {}
    for name, schema in schemas.items():
        linkage = link_filters(encode_all(files, schema, run.seed), Scoring(), schema)
        quality = evaluate_rows(linkage.groups, people.truth)
        cost = {"missed": quality.missed, "false": quality.false, "shared": len(people.truth)}
        a, b = (
            encode(own.records, schema, run.keys.derive, seeded_key(run.seed, f"noise {party}"))
            for party, own in run.holdings.items()
        )
        results[name] = town.attacked(town.clks(schema), schema) | {
            "cost": cost
            | {"records": _COSTED, "threshold": linkage.summary.comparisons[0].threshold},
            "pairScores": all_scores(a, b, schema),
        }
    return results

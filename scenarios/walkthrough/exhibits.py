"""The run's people and scores, as the page's script reads them."""

from typing import Any

import numpy as np
import polars as pl

from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.scenarios.walkthrough.places import home_map
from nearlink.scenarios.walkthrough.recording import DECIMALS, THRESHOLD, Holding, Recording
from nearlink.scenarios.walkthrough.schemas import COLUMNS


def run_data(run: Recording) -> dict[str, Any]:
    return {
        "lists": {p: _people(own, run.result.link_ids[p]) for p, own in run.holdings.items()},
        "truth": run.true_rows(),
        "scores": run.scores,
        "threshold": THRESHOLD,
        "automatic": _automatic_threshold(run),
        "decimals": DECIMALS,
        "master": run.keys.master.hex(),
        "map": home_map(pl.concat(own.table for own in run.holdings.values())),
    }


def _automatic_threshold(run: Recording) -> float:
    filters = [own.filters for own in run.holdings.values()]
    return link_filters(filters, Scoring(), run.schema).summary.comparisons[0].threshold


def _people(own: Holding, link_ids: dict[str, str]) -> list[dict[str, Any]]:
    at = own.records.positions["location"]
    return [
        {
            "id": id_,
            "name": name,
            "written": own.table.select(COLUMNS).row(row, named=True),
            "cleaned": {field: column[row] for field, column in own.records.text.items()}
            | {"location": None if np.isnan(north) else (north, at.longitude[row])},
            "clk": own.filters[row].tobytes().hex(),
            "row": own.sent_as[row],
            "linkId": link_ids[id_],
        }
        for row, (id_, name, north) in enumerate(
            zip(own.table["id"], own.names, at.latitude, strict=True)
        )
    ]

"""The values behind the page's exhibits. The page only looks them up."""

from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from nearlink.core.base.arrays import Filters, Floats, run_starts
from nearlink.core.base.geo import KM_PER_DEGREE, distance_km
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.similarity import MEASURES, prepare, score_pairs
from nearlink.core.encoding.bloom import bit_positions
from nearlink.core.encoding.encoder import encode
from nearlink.core.encoding.tokens import tokenise
from nearlink.core.linkage.one_to_one import greedy
from nearlink.core.records import Records
from nearlink.core.schema.fields import Field
from nearlink.core.schema.model import Similarity
from nearlink.core.schema.presets import preset_schema
from nearlink.scenarios.people.records import records_of
from nearlink.scenarios.walkthrough.recording import Recording

# The article's example: the first is home, and the second is spelt more like it than the third.
_STREETS = {
    "Bankstown": "Oxford Avenue",
    "Blacktown": "Oxford Street",
    "Smithfield": "Green Avenue",
}
_OTHER_STREETS = ("Station Street", "Park Road", "Wattle Crescent", "Church Avenue", "Hill Lane")
_LANDMARKS = (*_STREETS, "Penrith", "Hornsby", "Manly", "Cronulla", "Campbelltown")
_MAP_KM, _MAP_PLACES = 42, 150


def people(run: Recording) -> dict[str, list[dict[str, Any]]]:
    """Each record's tokens, field by field, with the bits that each token set."""
    return {
        party: [
            {
                "name": name,
                "fields": [
                    {
                        "name": field.name.replace("_", " "),
                        "value": own.table[
                            row, field.name if field.name in own.table else "suburb"
                        ],
                        "tokens": _tokens(run, own.records.take(np.array([row])), field),
                    }
                    for field in run.schema.fields
                ],
            }
            for row, name in enumerate(own.names)
        ]
        for party, own in run.holdings.items()
    }


def _tokens(run: Recording, record: Records, field: Field) -> list[tuple[str, list[int]]]:
    key, found = run.keys.derive("field", field.key or field.name, "hmac"), []
    for batch in tokenise(record, field, run.schema, run.keys.derive):
        tokens = batch.of(0)
        repeats = np.full(len(tokens), batch.repeats()[batch.value_of[0]])
        bits = np.split(
            bit_positions(tokens, repeats, key, run.schema.length), run_starts(repeats)[1:-1]
        )
        found += [(token, own.tolist()) for token, own in zip(tokens, bits, strict=True)]
    if field.kind == "location":
        return [(f"{len(found)} map cells", [bit for _, bits in found for bit in bits])]
    return [(token.decode().replace(" ", "_"), bits) for token, bits in found]


def _all_scores(a: Filters, b: Filters, similarity: Similarity) -> Pairs:
    rows, columns = np.indices((len(a), len(b))).reshape(2, -1)
    first, second = prepare([a, b], similarity)
    return Pairs(rows, columns, score_pairs(MEASURES[similarity], first, rows, second, columns))


def ranking(run: Recording) -> list[dict[str, Any]]:
    """Every pair in the order in which greedy matching meets it."""
    a, b = (own.filters for own in run.holdings.values())
    ranked = _all_scores(a, b, run.schema.similarity).ranked()
    return [
        {"a": row, "b": column, "score": score, "free": free, "true": run.is_true(row, column)}
        for row, column, score, free in zip(
            *(c.tolist() for c in (*ranked, greedy(ranked))), strict=True
        )
    ]


def moves(run: Recording) -> list[dict[str, Any]]:
    """Homes around Bankstown, nearest first, and how alike each is to the first."""
    source = files("nearlink.parties.geocoding").joinpath("bundled_gazetteer.csv").read_bytes()
    places = pl.read_csv(source, schema_overrides={"postcode": pl.String}).rename(
        {"locality": "suburb"}
    )
    home = places.filter(suburb=_LANDMARKS[0]).select("latitude", "longitude").row(0)
    km = distance_km(home[0], home[1], *places.select("latitude", "longitude").to_numpy().T)
    places = (
        places.with_columns(km=km, landmark=pl.col("suburb").is_in(_LANDMARKS))
        .filter(pl.col("km") < _MAP_KM)
        .top_k(_MAP_PLACES, by=["landmark", "population"])
        .sort("km")
    )
    streets = [
        _STREETS.get(suburb, _OTHER_STREETS[number % len(_OTHER_STREETS)])
        for number, suburb in enumerate(places["suburb"])
    ]
    places = places.with_columns(street=pl.Series(streets))
    return places.select(
        "suburb",
        "street",
        "km",
        "landmark",
        x=(pl.col("longitude") - home[1]) * KM_PER_DEGREE * np.cos(np.radians(home[0])),
        y=(home[0] - pl.col("latitude")) * KM_PER_DEGREE,
        text=_likeness(run, places, "ngram", ["street", "suburb"]),
        article=_likeness(run, places, "article", ["location"]),
        ours=_likeness(run, places, "standard", ["location"]),
    ).to_dicts()


def _likeness(run: Recording, places: pl.DataFrame, preset: str, fields: list[str]) -> Floats:
    """Dice of the address's bits alone, at the article's 200 bits in about a thousand."""
    schema = preset_schema(preset, fields)
    schema = replace(schema, load=200 / schema.length)
    filters = encode(records_of(places, schema), schema, run.keys.derive)
    return _all_scores(filters[:1], filters, "dice").scores

"""Files read, encoded and linked as `link` does it, but in this process."""

import polars as pl

from nearlink.core.encoding.variants import encode_people
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.parties.intake.ages import with_dated_ages
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.scenarios.evaluation.in_process import seeded_key


def links_of(files, preset, columns=None, seed=1, schema=None):
    """Whether each link is sure, by the ids of its people's first rows."""
    options = [ReadOptions(columns=own) for own in columns or [{}] * len(files)]
    schema = schema or shared_schema(files, options, preset)
    options = with_dated_ages(files, options, schema)
    intakes = [load_records(file, schema, own) for file, own in zip(files, options, strict=True)]
    derive = KeySchedule(seeded_key(seed)).derive
    sent = [encode_people(intake.records, schema, derive) for intake in intakes]
    linkage = link_filters(
        [one.filters for one in sent], Scoring(), schema, persons=[one.person for one in sent]
    )
    a, b = (
        dict(zip(intake.records.person[::-1].tolist(), intake.ids[::-1], strict=True))
        for intake in intakes
    )
    links = zip(linkage.groups.tolist(), linkage.sure.tolist(), strict=True)
    return {(a[first], b[second]): sure for (first, second), sure in links}


def true_pairs(folder):
    return set(pl.read_csv(folder / "truth.csv", infer_schema=False).rows())


def f1(found, true):
    return 2 * len(true & set(found)) / (len(found) + len(true))

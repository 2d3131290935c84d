"""Which records say enough to tell one person from another."""

import numpy as np

from nearlink.core.base.arrays import Mask
from nearlink.core.records import Records
from nearlink.core.schema.fields import AREAS
from nearlink.core.schema.model import Schema

_EXACT_KM = 0.5


def identifiable(records: Records, schema: Schema) -> Mask:
    """True with two pieces of evidence, or with one if the schema has no second.

    The whole address is one piece. A category, such as sex, counts only if it is all there is.
    From version 2, a record with no name needs a street or an exact position for its address to
    count, since a town and a guessed date are all that is known of an unidentified patient.
    """
    telling = [f for f in schema.fields if f.kind not in ("category", "suffix")] or schema.fields
    pieces = [records.present(field.name) for field in telling if not field.address]
    if address := [records.present(field.name) for field in telling if field.address]:
        pieces.append(np.logical_or.reduce(address) & _address_counts(records, schema))
    needed = min(2, len(pieces) - sum(field.kind == "identifier" for field in telling))
    enough: Mask = np.sum(pieces, axis=0) >= max(1, needed)
    return enough


def _address_counts(records: Records, schema: Schema) -> Mask:
    marks = [records.present(field.name) for field in schema.fields if field.kind == "name"]
    if schema.version == 1 or not marks:
        return np.ones(records.count, bool)
    for field in schema.fields:
        if field.kind == "location":
            exact = records.positions[field.name].precision_km < _EXACT_KM
            marks.append(exact & records.present(field.name))
        elif field.address and field.name not in AREAS:
            marks.append(records.present(field.name))
    counts: Mask = np.logical_or.reduce(marks)
    return counts

"""Which records say enough to tell one person from another."""

import numpy as np

from nearlink.core.base.arrays import Mask
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema


def identifiable(records: Records, schema: Schema) -> Mask:
    """True with two pieces of evidence, or with one if the schema has no second.

    The whole address is one piece. A category, such as sex, counts only if it is all there is.
    """
    telling = [field for field in schema.fields if field.kind != "category"] or schema.fields
    pieces = [records.present(field.name) for field in telling if not field.address]
    if address := [records.present(field.name) for field in telling if field.address]:
        pieces.append(np.logical_or.reduce(address))
    enough: Mask = np.sum(pieces, axis=0) >= min(2, len(pieces))
    return enough

"""What takes the place of a stand-in name in a single CLK.

With the name's bits left empty, two unrelated babies born on one day in one town would have most
of their bits in common. So the gap is filled with letters that depend on the rest of the record.
"""

import hashlib
from dataclasses import replace

import numpy as np

from nearlink.core.base.randomness import framed
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema

_LETTERS = 6
_FIRST_SYMBOL = 0x2800  # Braille, which cleaning leaves in no real name.


def with_fillers(records: Records, name: str, schema: Schema) -> Records:
    others = [records.text[f.name] for f in schema.clk_fields if f.kind in ("name", "date")]
    column = list(records.text[name])
    for row in np.flatnonzero(records.unnamed[name] & ~records.present(name)).tolist():
        digest = hashlib.sha256(framed(name, *(other[row] for other in others))).digest()
        column[row] = "".join(chr(_FIRST_SYMBOL + byte) for byte in digest[:_LETTERS])
    return replace(records, text=records.text | {name: column})

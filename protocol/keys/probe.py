"""Fixed records that every custodian encodes, so that encoders which differ are caught."""

import numpy as np

from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.columns import clean_column
from nearlink.core.encoding.encoder import encode
from nearlink.core.records import Positions, Records
from nearlink.core.schema.model import Schema
from nearlink.protocol.wire.hashing import digest

_WORDS = ["  Zoë  O'Brien-Müller ", "12 NORTH Street", "Nguyễn", "F", ""]
_WORDS_BY_KIND = {
    "identifier": ["943 476 5919", "12-3456", "", "A1", "007"],
    "suffix": ["Jr.", "SR", "", "III", "MD"],
}
_DATES = ["19840229", "19311201", "20070605", "", "19690720"]
_POSITIONS = [
    (-33.8688, 151.2093, 0.0),
    (51.4779, -0.0015, 0.0),
    (np.nan, np.nan, 0.0),
    (-16.7917, -179.9833, 3.0),
    (64.1466, -21.9426, 40.0),
]
_NOISE_KEY = bytes(32)


def probe_digest(schema: Schema, derive: DeriveKey) -> bytes:
    """The CLKs are known plaintext, so neither they nor this digest may be sent."""
    text, positions = {}, {}
    for field in schema.fields:
        if field.kind == "location":
            positions[field.name] = Positions(*np.array(_POSITIONS).T.copy())
        elif field.kind == "date":
            text[field.name] = _DATES
        else:
            text[field.name] = clean_column(
                _WORDS_BY_KIND.get(field.kind, _WORDS), field, schema.version
            )
    filters = encode(Records(len(_WORDS), text, positions), schema, derive, _NOISE_KEY)
    return digest("probe", filters.tobytes())

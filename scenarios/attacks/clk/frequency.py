"""Frequency: the commonest bit patterns are the commonest names."""

from collections import Counter

import numpy as np

from nearlink.core.encoding.encoder import encode_field
from nearlink.core.records import Records
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.alignment import align, count_misfit
from nearlink.scenarios.attacks.methods.resemblance import own_key, standardised
from nearlink.scenarios.attacks.view import Knowledge, View

_PATTERNS, _VALUES = 30, 60
_CORRELATION_ERROR = 0.1


@attack(
    title="Counting names",
    words="Pairs the commonest bit patterns with the commonest names, by their counts and by "
    "the letters that they share.",
    trial="values",
)
def frequency(view: View, knows: Knowledge) -> list[str]:
    """Needs `counts` for one field. Gives that field's value for each CLK, or ""."""
    ((name, counts),) = knows.counts.items()
    field = next(field for field in view.schema.fields if field.name == name)
    own = view.schema.segment(field)
    columns = slice(own.start, own.stop) if view.schema.layout == "fields" else slice(None)
    bits = view.bits()[:, columns]
    patterns = [row.tobytes() for row in np.packbits(bits, axis=1)]
    filled = Counter(pattern for pattern in patterns if any(pattern))
    common = {pattern: n for pattern, n in filled.most_common(_PATTERNS) if n > 1}
    values = dict(Counter(counts).most_common(_VALUES))
    if not common or not values:
        return [""] * len(patterns)

    # Names of like frequency are told apart by the letters that they share with the others.
    seen = standardised(bits[[patterns.index(pattern) for pattern in common]])
    encoded = encode_field(
        Records(len(values), {name: list(values)}), field, view.schema, own_key(0)
    )
    known = standardised(np.unpackbits(encoded, axis=1, count=view.schema.length)[:, columns])
    expected = np.array(list(values.values())) * filled.total() / sum(counts.values())
    rows, partners, _ = align(
        count_misfit(np.array(list(common.values())), expected),
        seen @ seen.T / _CORRELATION_ERROR,
        known @ known.T / _CORRELATION_ERROR,
    )
    reading = {list(common)[row]: list(values)[at] for row, at in zip(rows, partners, strict=True)}
    return [reading.get(pattern, "") for pattern in patterns]

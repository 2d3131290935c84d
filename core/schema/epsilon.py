"""What a schema's noise guarantees, in the terms of differential privacy."""

import math

from nearlink.core.hardening.bit_flip import BitFlip
from nearlink.core.schema.model import Schema

_MEANINGFUL_EPSILON = 10


def epsilon(schema: Schema) -> float | None:
    """The bound for replacing one record by any other, in one run. None without bit flipping.

    Two records can differ in every bit, since a long enough value fills a filter.
    """
    flips = _flips(schema)
    if flips and schema.beside_clk:
        return math.inf
    return flips.epsilon_per_bit * schema.output_length if flips else None


def epsilon_note(schema: Schema) -> str | None:
    """The same, in words for a user."""
    flips, whole = _flips(schema), epsilon(schema)
    if flips is None or whole is None:
        return None
    if schema.beside_clk:
        return f"Bit flipping guarantees nothing, as it leaves out {', '.join(schema.beside_clk)}."
    verdict = " That is too large to guarantee anything." * (whole > _MEANINGFUL_EPSILON)
    return (
        f"Bit flipping gives epsilon {whole:,.1f} for a record ({flips.epsilon_per_bit:.3g} for "
        f"each of {schema.output_length:,} bits), and each new run adds as much again.{verdict}"
    )


def _flips(schema: Schema) -> BitFlip | None:
    return next((step for step in schema.hardening if isinstance(step, BitFlip)), None)

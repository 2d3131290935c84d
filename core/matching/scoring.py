"""What the parties agree about matching."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema, Similarity


class Scoring(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    similarity: Similarity | None = None
    """None takes the schema's."""
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    """None estimates it from the scores."""
    solver: Literal["greedy", "optimal"] = "greedy"
    exhaustive: bool = False

    def similarity_under(self, schema: Schema | None) -> Similarity:
        """CLKs that came with no schema are scored with Dice."""
        return self.similarity or (schema.similarity if schema else "dice")


def scoring_from(
    similarity: str | None, threshold: float | None, solver: str, exhaustive: bool
) -> Scoring:
    given = {"similarity": similarity and similarity.lower(), "solver": solver.lower()}
    try:
        return msgspec.convert(given | {"threshold": threshold, "exhaustive": exhaustive}, Scoring)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{str(error).replace(' - at `$.', ' for `')}. The similarity is dice, jaccard or "
            "centred, the threshold is from 0 to 1, and the solver is greedy or optimal."
        ) from None

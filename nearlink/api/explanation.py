"""One pair's evidence, field by field."""

import base64
import io
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.project.review import Judgements, evidence_of
from nearlink.scenarios.reports.figures import BLUE, INK, ORANGE, new_axes
from nearlink.scenarios.reports.notebook import notebook_html

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Explanation:
    table: pl.DataFrame
    """field, level and weight. The weights add up to the log odds that the two are one person."""
    probability: float
    linked: bool
    decided: bool

    def waterfall(self) -> "Axes":
        """Each bar starts where the one above it ends."""
        weights = self.table["weight"].to_list()
        ends = list(accumulate(weights))
        axes = new_axes("Log odds of one person, so far", "", height=1.2 + 0.3 * len(weights))
        names = [" ".join(filter(None, row)) for row in self.table["field", "level"].rows()]
        colours = [BLUE if weight >= 0 else ORANGE for weight in weights]
        axes.use_sticky_edges = False
        bars = axes.barh(names, weights, left=[0, *ends[:-1]], color=colours)
        axes.bar_label(bars, [f"{weight:+.1f}" for weight in weights], padding=3)
        axes.axvline(0, color=INK, linewidth=1)
        axes.margins(x=0.2, y=0.02)
        axes.invert_yaxis()
        axes.figure.suptitle(self._verdict())
        return axes

    def _verdict(self) -> str:
        how = "by a decision" if self.decided else f"with a probability of {self.probability:.3f}"
        return f"{'Linked' if self.linked else 'Not linked'}, {how}"

    def __repr__(self) -> str:
        lines = (
            f"  {f:<27}{level or '':<11}{weight:+6.1f}" for f, level, weight in self.table.rows()
        )
        return "\n".join([f"{self._verdict()}:", *lines])

    def _repr_html_(self) -> str:
        image, figure = io.BytesIO(), self.waterfall().get_figure(root=True)
        assert figure is not None
        figure.savefig(image, format="png")
        data = base64.b64encode(image.getvalue()).decode()
        picture = f'<img alt="The table, as a waterfall" src="data:image/png;base64,{data}">'
        return notebook_html([f"{self._verdict()}."], self.table, len(self.table)) + picture


def explain_pair(
    judged: Judgements | None, one: tuple[str, str], other: tuple[str, str]
) -> Explanation:
    """Each of the two is a file's letter and an id."""
    if judged is None:
        raise InputError("A count, or a run under a schema of version 1, keeps no pair's evidence.")
    ends = []
    for file, id_ in (one, other):
        keys = judged.members.filter(file=file, id=id_)["key"]
        if keys.is_empty():
            raise InputError(f"File {file} has no id {id_!r}. Give the ids as `people` has them.")
        ends.append((file, keys[0]))
    found = pl.concat(
        judged.pairs.filter(a_file=a[0], a_key=a[1], b_file=b[0], b_key=b[1])
        for a, b in (ends, ends[::-1])
    )
    if found.is_empty():
        raise InputError(
            f"{one[1]!r} and {other[1]!r} were neither a link nor a near miss, so their evidence "
            "was not kept. Rows that share a number, or a link to a third row, are not compared."
        )
    pair = found.row(0, named=True)
    if not (terms := evidence_of(pair)):
        raise InputError(
            "A single CLK has one score, and no evidence by field. Link under the sealed "
            'protocol, or with preset="fields".'
        )
    table = pl.DataFrame(
        terms, {"field": pl.String, "level": pl.String, "weight": pl.Float64}, orient="row"
    )
    return Explanation(table, pair["probability"], pair["linked"], pair["decided"])

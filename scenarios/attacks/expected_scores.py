"""The scores that a sealed run would give two listed people, and how well an opened one fits."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.scenarios.attacks.correlation import Correlations
from nearlink.scenarios.attacks.resemblance import Resemblance, own_clks
from nearlink.scenarios.attacks.sealed_view import SealedView

_LEVELS = np.linspace(-0.25, 1, 126, dtype=np.float32)
_KEYS, _SAMPLE = 4, 500
_SPOILT = 0.15
"""How often a typo or a move leaves a score far from what the list predicts."""


class _Overall:
    """The centred cosine that two listed people should get."""

    def __init__(self, people: Records, schema: Schema) -> None:
        self._alike, self._all = Resemblance(people, schema), np.arange(people.count)
        self._usual = self._alike.between(self._all[:_SAMPLE], self._all).mean(axis=0)
        self._lengths = np.sqrt(np.maximum(1e-6, 1 - 2 * self._usual + self._usual.mean()))
        self.bits = [schema.output_length]

    def of(self, rows: Ints) -> list[Floats]:
        alike = self._alike.between(rows, self._all)
        alike += self._usual.mean() - self._usual - self._usual[rows, None]
        return [alike / self._lengths / self._lengths[rows, None]]


class _ByField:
    """Each field's score that two listed people should get."""

    def __init__(self, people: Records, schema: Schema) -> None:
        own = [own_clks(people, schema, key) for key in range(_KEYS)]
        segments = list(map(schema.segment, schema.clk_fields))
        self._all, self.bits = np.arange(people.count), list(map(len, segments))
        self._fields = [
            Correlations(
                np.hstack([one[:, at.start // 8 : at.stop // 8] for one in own]), _KEYS * len(at)
            )
            for at in segments
        ]

    def of(self, rows: Ints) -> list[Floats]:
        return [field.between(rows, self._all) for field in self._fields]


def level_of(scores: Floats) -> Ints:
    steps = np.rint((scores - _LEVELS[0]) / (_LEVELS[1] - _LEVELS[0]))
    levels: Ints = np.clip(steps, 0, len(_LEVELS) - 1).astype(np.uint8)
    return levels


def fits_of(scores: Floats, bits: int) -> Floats:
    """[edge, level]: the likelihood of each score if that level is predicted. The best is 1."""
    spread = 0.02 + 1.2 * (1 - _LEVELS**2) / bits**0.5
    close = np.exp(-(((scores[:, None] - _LEVELS) / spread) ** 2) / 2) / (2.5 * spread)
    # Mistakes mostly lower a score.
    fits = (1 - _SPOILT) * close + _SPOILT * np.where(scores[:, None] < _LEVELS, 1, 0.05)
    best = fits.max(axis=1, keepdims=True)
    scaled: Floats = np.nan_to_num(fits / best, nan=1).astype(np.float32)
    return scaled


def expected_scores(view: SealedView, people: Records) -> _Overall | _ByField:
    return (_ByField if view.opened.fields else _Overall)(people, view.schema)

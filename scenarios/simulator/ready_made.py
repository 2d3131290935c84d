"""The usual ways to misbehave."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.errors import InputError
from nearlink.protocol.wire.frames import Message
from nearlink.scenarios.simulator.behaviour import Behaviour
from nearlink.scenarios.simulator.messages import OpenMessage, check_label

_HALF_WAY = ("manifest", "release")
"""A custodian has the keys and has sent no record. The linkage unit has not given out an id."""


def _labels(before: str | None) -> tuple[str, ...]:
    if before is None:
        return _HALF_WAY
    check_label(before)
    return (before,)


class Leaves(Behaviour):
    """Goes for good before it sends a message with this label. The default is half way."""

    def __init__(self, before: str | None = None) -> None:
        self._before = _labels(before)

    def leaves(self, message: OpenMessage) -> bool:
        return message.label in self._before


class Crashes(Behaviour):
    """Dies before it sends a message with this label, and is started again."""

    def __init__(self, before: str | None = None) -> None:
        self._before = _labels(before)

    def crashes(self, message: OpenMessage) -> bool:
        return message.label in self._before


class Slow(Behaviour):
    """Sends everything so many steps late."""

    def __init__(self, steps: int = 20) -> None:
        self._steps = steps

    def delay(self, message: OpenMessage) -> int:
        return self._steps


class Lies(Behaviour):
    """Changes fields of each message with this label, to a value or by a function of the truth."""

    def __init__(self, label: str, **fields: Any | Callable[[Any], Any]) -> None:
        check_label(label)
        self._label, self._fields = label, fields

    def sends(self, message: OpenMessage, to: str) -> Iterable[Message]:
        if message.label != self._label:
            return [message]
        lies = {
            name: lie(message.fields[name]) if callable(lie) and name in message.fields else lie
            for name, lie in self._fields.items()
        }
        return [message.changed(**lies)]


class Mislinks(Behaviour):
    """A linkage unit that gives this share of its links each other's partners in the last file."""

    def __init__(self, share: float = 0.5) -> None:
        if not 0 <= share <= 1:
            raise InputError("The share to mislink is from 0 to 1.")
        self._share = share

    def links(self, groups: Ints) -> Ints:
        count = round(self._share * len(groups))
        groups[:count, -1] = np.roll(groups[:count, -1], 1)
        return groups


class Plants(Behaviour):
    """A custodian that adds these rows to its frame, under the ids planted0, planted1 and so on.

    `copies` is how often each is added: one number, or one for each row.
    """

    def __init__(self, rows: pl.DataFrame, copies: int | Iterable[int] = 1) -> None:
        counts = copies if isinstance(copies, int) else list(copies)
        repeated = rows[np.repeat(np.arange(len(rows)), counts)]
        self.rows = repeated.with_columns(id=pl.format("planted{}", pl.int_range(pl.len())))

    def submits(self, table: Any) -> Any:
        if not isinstance(table, pl.DataFrame) or "id" not in table.columns:
            raise InputError("Plants needs the custodian's table as a Polars frame with an `id`.")
        planted = self.rows.select(name for name in table.columns if name in self.rows.columns)
        return pl.concat([table, planted], how="diagonal_relaxed")

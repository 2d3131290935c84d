"""The rules for putting defences together."""

from collections.abc import Mapping, Sequence

from nearlink.core.hardening.base import Defence
from nearlink.core.hardening.bit_flip import BitFlip


def check_defences(
    defences: Sequence[Defence],
    length: int,
    kinds: Mapping[str, str],
    *,
    one_filter: bool,
    lengths: range,
) -> None:
    """Raise ValueError, naming the table at fault. `kinds` has each field's kind by its name."""
    for index, defence in enumerate(defences):
        try:
            _check_place(defence, defences[:index], one_filter)
            defence.check(length, kinds)
            if (length := defence.length_after(length)) not in lengths:
                raise ValueError(
                    f"gives a `length` of {length:,} bits, outside {lengths[0]} to {lengths[-1]:,}"
                )
        except ValueError as error:
            raise ValueError(f'`hardening[{index}]` ("{defence.type}") {error}') from None


def _check_place(defence: Defence, earlier: Sequence[Defence], one_filter: bool) -> None:
    if not defence.repeatable and any(other.type == defence.type for other in earlier):
        raise ValueError("repeats a `type` that may be listed only once")
    if defence.changes_bits and not one_filter:
        raise ValueError('needs the `layout` "single", since fields are scored from plain filters')
    if defence.changes_bits and any(isinstance(other, BitFlip) for other in earlier):
        raise ValueError('must come before "bit-flip", whose noise it would spread or copy')

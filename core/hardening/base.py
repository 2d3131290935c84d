"""What a defence is, and the helper that keeps its memory small."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from nearlink.core.base.arrays import Filters, bytes_for
from nearlink.core.base.registry import RegisteredByTag, Registry
from nearlink.core.records import Records

Bits: TypeAlias = NDArray[np.uint8]
"""One row a record, and one 0 or 1 a column."""

_BLOCK_BITS = 1 << 22


@dataclass(frozen=True, repr=False)
class Setting:
    """What a defence may use besides the filters."""

    length: int
    """Bits in each filter that it is given."""
    records: Records
    key: bytes
    """For this defence alone, and the same at every custodian."""
    noise_key: bytes
    """Known to this custodian alone."""


class Defence(
    msgspec.Struct,
    metaclass=RegisteredByTag,
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
    tag_field="type",
):
    """One `[[hardening]]` table. Each method's default changes nothing."""

    registry: ClassVar[Registry[Any]] = Registry("defence")
    title: ClassVar[str]
    """For reports. It defaults to the tag."""
    words: ClassVar[str]
    """What it does, for reports. It defaults to the class's docstring."""
    changes_bits: ClassVar[bool] = True
    repeatable: ClassVar[bool] = False

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    def check(self, length: int, kinds: Mapping[str, str]) -> None:
        """Raise ValueError unless this suits filters of `length` bits and fields of these kinds."""

    def length_after(self, length: int) -> int:
        return length

    def before_hashing(self, records: Records) -> Records:
        return records

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        return filters


def in_blocks(
    filters: Filters, length: int, length_after: int, change: Callable[[Bits], Bits]
) -> Filters:
    """Unpack, change and repack a few thousand rows at a time, in order."""
    changed = np.empty((len(filters), bytes_for(length_after)), np.uint8)
    step = max(1, _BLOCK_BITS // max(length, length_after))
    for start in range(0, len(filters), step):
        bits = np.unpackbits(filters[start : start + step], axis=1, count=length)
        changed[start : start + step] = np.packbits(change(bits), axis=1)
    return changed

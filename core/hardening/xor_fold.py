"""XOR folding: the first half of the filter XOR the second."""

from collections.abc import Mapping
from typing import ClassVar

from nearlink.core.base.arrays import Filters
from nearlink.core.hardening.base import Defence, Setting, in_blocks


class XorFold(Defence, frozen=True, kw_only=True, tag="xor-fold"):
    """XORs the two halves of the filter, which halves its length."""

    title = "XOR folding"
    repeatable: ClassVar[bool] = True

    def check(self, length: int, kinds: Mapping[str, str]) -> None:
        if length % 2:
            raise ValueError(f"needs an even `length`, and is given {length} bits")

    def length_after(self, length: int) -> int:
        return length // 2

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        half = setting.length // 2
        return in_blocks(filters, 2 * half, half, lambda bits: bits[:, :half] ^ bits[:, half:])

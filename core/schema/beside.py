"""Fields that are compared apart, by keyed tags that are sent after the CLK."""

import hashlib
from typing import ClassVar

from nearlink.core.schema.fields import Field

WHOLE_TAG_BYTES = 8
_NEAR_TAGS, _NEAR_TAG_BYTES = 16, 2


def _tag(value: str, key: bytes, size: int) -> bytes:
    """Never all zeros, which is for a missing value."""
    tag = hashlib.blake2b(value.encode(), key=key, digest_size=size).digest()
    return tag if any(tag) else b"\1" * size


class BesideField(Field, frozen=True, kw_only=True):
    """It sets no bits of the CLK, so its `share` is not used."""

    def tags_of(self, value: str, key: bytes) -> bytes:
        return _tag(value, key, WHOLE_TAG_BYTES)


class IdentifierField(BesideField, frozen=True, kw_only=True, tag="identifier"):
    """Equal, nearly equal, different or missing, judged apart from the CLK."""

    beside_bytes: ClassVar[int] = WHOLE_TAG_BYTES + _NEAR_TAGS * _NEAR_TAG_BYTES

    def tags_of(self, value: str, key: bytes) -> bytes:
        """Two numbers one typo apart are equal once one or both have lost a character.

        Those tags are short and sorted, so they do not show where two numbers differ.
        """
        places = range(len(value))[1 - _NEAR_TAGS :]
        shortened = {value, *(value[:at] + value[at + 1 :] for at in places)}
        near = b"".join(sorted(_tag(text, key, _NEAR_TAG_BYTES) for text in shortened))
        return (_tag(value, key, WHOLE_TAG_BYTES) + near).ljust(self.beside_bytes, b"\0")


class SuffixField(BesideField, frozen=True, kw_only=True, tag="suffix"):
    """Jr, Sr and the like. Two that differ rule a link out."""

    beside_bytes: ClassVar[int] = WHOLE_TAG_BYTES

"""Every shared key of a run, derived from its master secret. Only custodians import this."""

from dataclasses import dataclass, field

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from nearlink.core.base.randomness import framed
from nearlink.protocol.wire.hashing import TAG


@dataclass(frozen=True)
class KeySchedule:
    master: bytes = field(repr=False)

    def derive(self, *labels: str) -> bytes:
        info = framed(TAG, "key", *labels)
        return HKDFExpand(SHA256(), 32, info).derive(self.master)

"""The custodians' three rounds: offer a public key, share a secret, confirm the result."""

import hmac
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric import mlkem, x25519
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from nearlink.core.base.randomness import framed
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.protocol.plan import Plan
from nearlink.protocol.wire.errors import AbortError
from nearlink.protocol.wire.hashing import DIGEST_BYTES, TAG, digest, private_key

_SUITE = hpke.Suite(hpke.KEM.MLKEM768_X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
_MLKEM_PUBLIC_BYTES = 1184
_SEALED_BYTES = hpke.KEM.MLKEM768_X25519.enc_length() + 32 + 16


@dataclass(frozen=True)
class KeyAgreement:
    """One custodian's side. `t1` is the hash of the plan and all offers."""

    plan: Plan
    name: str
    seed: bytes = field(repr=False)

    def secret(self) -> bytes:
        return private_key(self.seed, "share")

    def offer(self) -> bytes:
        return b"".join(key.public_key().public_bytes_raw() for key in self._private_keys())

    def share(self, t1: bytes, offers: Mapping[str, bytes]) -> bytes:
        """A commitment to our secret, then the secret sealed to each other custodian."""
        secret = self.secret()
        parts = [digest("commitment", t1, self.name, secret)]
        for peer in self._recipients(self.name):
            offer = offers[peer]
            try:
                key = hpke.MLKEM768X25519PublicKey(
                    mlkem.MLKEM768PublicKey.from_public_bytes(offer[:_MLKEM_PUBLIC_BYTES]),
                    x25519.X25519PublicKey.from_public_bytes(offer[_MLKEM_PUBLIC_BYTES:]),
                )
                parts.append(_SUITE.encrypt(secret, key, _info(t1, self.name, peer)))
            except ValueError:
                raise AbortError("invalid", peer) from None
        return b"".join(parts)

    def keys(self, t1: bytes, shares: Mapping[str, bytes]) -> KeySchedule:
        secrets = [
            self.secret() if name == self.name else self._open(t1, name, shares[name])
            for name in self.plan.custodians
        ]
        return combine_secrets(self.plan, secrets)

    def _open(self, t1: bytes, sender: str, share: bytes) -> bytes:
        recipients = self._recipients(sender)
        if len(share) != DIGEST_BYTES + len(recipients) * _SEALED_BYTES:
            raise AbortError("invalid", sender)
        start = DIGEST_BYTES + recipients.index(self.name) * _SEALED_BYTES
        key = hpke.MLKEM768X25519PrivateKey(*self._private_keys())
        try:
            sealed = share[start : start + _SEALED_BYTES]
            secret = _SUITE.decrypt(sealed, key, _info(t1, sender, self.name))
        except (InvalidTag, ValueError):
            raise AbortError("invalid", sender) from None
        if not hmac.compare_digest(share[:DIGEST_BYTES], digest("commitment", t1, sender, secret)):
            raise AbortError("invalid", sender)
        return secret

    def _recipients(self, sender: str) -> list[str]:
        return [name for name in self.plan.custodians if name != sender]

    def _private_keys(self) -> tuple[mlkem.MLKEM768PrivateKey, x25519.X25519PrivateKey]:
        lattice_seed = private_key(self.seed, "ml-kem d") + private_key(self.seed, "ml-kem z")
        return (
            mlkem.MLKEM768PrivateKey.from_seed_bytes(lattice_seed),
            x25519.X25519PrivateKey.from_private_bytes(private_key(self.seed, "x25519")),
        )


def combine_secrets(plan: Plan, secrets: Sequence[bytes]) -> KeySchedule:
    """The run's keys, from every custodian's secret in order of name."""
    salt = digest("salt", bytes.fromhex(plan.run_id), plan.schema_digest)
    return KeySchedule(HKDF.extract(SHA256(), salt, b"".join(secrets)))


def confirmation(keys: KeySchedule, sender: str, t2: bytes, probe_digest: bytes) -> bytes:
    """Proof that `sender` holds these keys and encodes the probe records to the same CLKs."""
    content = framed(TAG, "confirm", t2, probe_digest)
    return hmac.digest(keys.derive("confirm", sender), content, "sha256")


def _info(t1: bytes, sender: str, recipient: str) -> bytes:
    return framed(TAG, "share", t1, sender, recipient)

"""Signatures, each bound to a message's kind, its sender and all that came before it."""

from cryptography.exceptions import InvalidSignature

from nearlink.core.base.randomness import framed
from nearlink.protocol.wire.errors import AbortError
from nearlink.protocol.wire.frames import Kind, Message
from nearlink.protocol.wire.hashing import TAG
from nearlink.protocol.wire.identity import Identity, Party


def sign(identity: Identity, kind: Kind, context: bytes, body: bytes = b"") -> Message:
    signature = identity.key.sign(_signed_bytes(kind, identity.name, context, body))
    return Message(kind, identity.name, body, signature=signature)


def verify(party: Party, message: Message, context: bytes) -> None:
    signed = _signed_bytes(message.kind, party.name, context, message.body)
    try:
        party.key.verify(message.signature, signed)
    except InvalidSignature:
        raise AbortError("signature", party.name) from None


def _signed_bytes(kind: Kind, sender: str, context: bytes, body: bytes) -> bytes:
    return framed(TAG, "sign", kind.label, sender, context, body)

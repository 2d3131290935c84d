"""Decisions and withdrawals are fixed when a run begins, and a resumed run needs no flag."""

import hashlib

import msgspec

from nearlink.core.errors import InputError
from nearlink.parties.storage.run_store import RunStore

DIGEST = "input/instructions"


def check_instructions(store: RunStore, given: object, begun: bool) -> None:
    if given and begun and store.get(DIGEST) != _digest(store, given):
        raise InputError(
            "This run began with other --decisions or --withdraw, or with none. Put back the "
            "originals or leave them out, and give these to the next run or to a new plan."
        )


def instructions_digest(store: RunStore, given: object) -> dict[str, bytes]:
    """The record to commit when the run begins."""
    return {DIGEST: _digest(store, given)} if given and DIGEST not in store else {}


def _digest(store: RunStore, given: object) -> bytes:
    return hashlib.sha256(store["owner"] + msgspec.msgpack.encode(given)).digest()

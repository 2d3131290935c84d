"""What ties a custodian's run to its file: digests, ids, and each row's CLK."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

import msgspec
import numpy as np

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.base.randomness import framed
from nearlink.core.errors import InputError
from nearlink.parties.intake.load import Intake
from nearlink.parties.storage.run_store import RunStore
from nearlink.parties.tables.options import ReadOptions

PIECE_BYTES = 1 << 26
"""SQLite holds no value over a gigabyte, so a longer one is stored in pieces."""

_DIGEST, _GAZETTEER, _IDS = "input/digest", "input/gazetteer", "input/ids"
READING, INSTRUCTIONS = "input/reading", "secret/instructions"
"""The reading flags, with those that were inherited; and what the officer added to this run."""
_POSSIBLE = "input/possible"
"""With --dedupe, a bit for each row: whether it was joined to its person with doubt."""
_CLKS = "input/clks"
"""The number of CLKs, then for each row one of its person's, as 32-bit big-endian numbers."""


@dataclass(frozen=True)
class StoredInput:
    store: RunStore
    file: Path
    options: ReadOptions

    @property
    def has_begun(self) -> bool:
        return _DIGEST in self.store

    def check_files(self) -> None:
        """Refuse files that are not the ones that the run began with."""
        if _DIGEST in self.store:
            gazetteer = self.options.gazetteer if _GAZETTEER in self.store else None
            self._check(_digest_of(self.file), _digest_of(gazetteer) if gazetteer else None)

    def check_parsed(self, intake: Intake) -> None:
        """A file can change between two readings, so only the bytes that were parsed count."""
        if _DIGEST in self.store:
            self._check(intake.digest or b"", intake.gazetteer_digest)

    def keep(
        self,
        intake: Intake,
        clks: int,
        clk_of_row: Ints | None,
        possible: Mask | None = None,
        more: Mapping[str, bytes] | None = None,
    ) -> None:
        """Until the CLKs are made, the latest reading says which row has which.

        `more` has records to commit with the run's first reading.
        """
        rows = b"" if clk_of_row is None else np.append(clks, clk_of_row).astype(">u4").tobytes()
        saves: dict[str, bytes] = {}
        if rows != self._whole(_CLKS):
            self.store.commit({}, self._names(_CLKS))
            saves |= _in_pieces(_CLKS, rows) if rows else {}
        bits = b"" if possible is None else np.packbits(possible).tobytes()
        if bits != self.store.get(_POSSIBLE, b""):
            self.store.commit({}, [_POSSIBLE])
            saves[_POSSIBLE] = bits
        if _DIGEST not in self.store:
            saves |= {name: value for name, value in (more or {}).items() if name not in self.store}
            saves[_DIGEST] = self._with_options(intake.digest or b"")
            saves |= _in_pieces(_IDS, msgspec.json.encode(intake.ids))
            if self.options.gazetteer and intake.gazetteer_digest:
                saves[_GAZETTEER] = intake.gazetteer_digest
        self.store.commit(saves)

    def ids(self) -> list[str]:
        return msgspec.json.decode(self._whole(_IDS), type=list[str])

    def grades(self) -> list[str] | None:
        """With --dedupe, "possible" for each row that was joined with doubt, and else ""."""
        if _POSSIBLE not in self.store:
            return None
        bits = np.unpackbits(np.frombuffer(self.store[_POSSIBLE], np.uint8), count=len(self.ids()))
        return ["possible" * bit for bit in bits.tolist()]

    def clk_count(self) -> int:
        return int.from_bytes(self.store[_CLKS][:4]) if _CLKS in self.store else len(self.ids())

    def for_each_row(self, link_ids: list[str]) -> list[str]:
        """From a link id a CLK, one a row."""
        clks = self.clk_of_each_row()
        return link_ids if clks is None else [link_ids[clk] for clk in clks.tolist()]

    def clk_of_each_row(self) -> Ints | None:
        """The first of its person's. None where each row stands alone."""
        if _CLKS not in self.store:
            return None
        return np.frombuffer(self._whole(_CLKS), ">u4")[1:].astype(np.int64)

    def _check(self, file_digest: bytes, gazetteer_digest: bytes | None) -> None:
        changed = None
        if self.store[_DIGEST] != self._with_options(file_digest):
            changed = f"{self.file}, or the options for reading it,"
        elif _GAZETTEER in self.store and self.store[_GAZETTEER] != gazetteer_digest:
            changed = f"The gazetteer {self.options.gazetteer}"
        if changed:
            raise InputError(
                f"{changed} changed since this run began. "
                "Put back the original, or agree a new plan with the other parties."
            )

    def _with_options(self, file_digest: bytes) -> bytes:
        words = (word.encode(errors="backslashreplace") for word in self.options.to_arguments())
        return hashlib.sha256(framed(file_digest, *sorted(words))).digest()

    def _names(self, name: str) -> list[str]:
        return list(takewhile(self.store.__contains__, (_piece(name, n) for n in count())))

    def _whole(self, name: str) -> bytes:
        return b"".join(self.store[piece] for piece in self._names(name))


def _piece(name: str, number: int) -> str:
    return f"{name}/{number}" if number else name


def _in_pieces(name: str, value: bytes) -> dict[str, bytes]:
    starts = enumerate(range(0, len(value), PIECE_BYTES))
    return {_piece(name, n): value[start : start + PIECE_BYTES] for n, start in starts}


def _digest_of(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()

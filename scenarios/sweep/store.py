"""Finished runs, one small file each, so that an interrupted sweep carries on.

A file's name is a digest of all that decides its result. After a change to a schema, a defence,
an attack or the people, the old files are simply not found.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import CodeType
from typing import Literal, TypeAlias

import msgspec

from nearlink.core.base.randomness import framed
from nearlink.parties.storage.files import write_whole
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.lab import Outcome
from nearlink.scenarios.audit.subjects import OwnFile, Subjects
from nearlink.scenarios.sweep.grid import LINKAGE, Run

Result: TypeAlias = Outcome | str
"""An outcome, or why the run was not tried."""

_PROBED = 50


class _Stored(msgspec.Struct):
    version: Literal[1]
    result: Outcome | str


def read_result(path: Path) -> Result:
    return msgspec.json.decode(path.read_bytes(), type=_Stored).result


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._digest_of = cache(_people_digest)

    def remembered(self, run: Run, do: Callable[[Run], Result]) -> Result:
        path = self._folder / f"{self._key(run)}.json"
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return read_result(path)
        result = do(run)
        if isinstance(result, Outcome):  # A flag among the details would not be read as a number.
            result = replace(result, details={k: float(v) for k, v in result.details.items()})
        write_whole(path, msgspec.json.encode(_Stored(1, result), enc_hook=float))
        return result

    def _key(self, run: Run) -> str:
        lab = run.lab
        # A few CLKs show a change in a defence's code, wherever that is.
        probe = lab.view(lab.draw(_PROBED, fewest=0).rows).filters.tobytes()
        settings = (run.attack, run.records, sorted(run.given.items()), lab.seed, lab.protocol)
        parts = (version("nearlink"), repr(settings), _attack_digest(run.attack))
        key = framed(*parts, lab.schema.digest(), probe, self._digest_of(lab.subjects))
        return hashlib.sha256(key).hexdigest()[:32]


def _people_digest(subjects: Subjects) -> bytes:
    if not isinstance(subjects, OwnFile):
        return b""
    records = subjects.every_row.records
    places = [axis.tobytes() for at in records.positions.values() for axis in vars(at).values()]
    text = msgspec.json.encode(records.text)
    return hashlib.sha256(framed(text, records.person.tobytes(), *places)).digest()


def _attack_digest(name: str) -> bytes:
    if name == LINKAGE:
        return b""
    attack = attack_named(name)
    code = getattr(attack.run, "__code__", None)
    return framed(repr(sorted(attack.setup.items())), _code_digest(code) if code else b"")


def _code_digest(code: CodeType) -> bytes:
    """Its whole file, or for a notebook's function its own instructions."""
    if (source := Path(code.co_filename)).is_file():
        return hashlib.sha256(source.read_bytes()).digest()
    constants = (_code_digest(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts)
    return framed(code.co_code, *code.co_names, *constants)

"""The settings that pass from one run to the next, and how a run's differ from the last."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import Schema
from nearlink.parties.project.memory import CustodianMemory
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.plan import PSEUDONYM_BYTES


def stored_reading(options: ReadOptions) -> dict[str, Any]:
    """Only what was given, so that an option which a later release adds has its default."""
    usual = asdict(ReadOptions())
    given = {field.name: getattr(options, field.name) for field in fields(options)}
    return {name: _plain(value) for name, value in given.items() if value != usual[name]}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, Path):
        return "" if value == Path() else str(value.absolute())
    return value


def inherit_reading(
    given: ReadOptions, earlier: Mapping[str, Any], dedupe: bool | None = None
) -> ReadOptions:
    """What is given wins, column by column. An empty value drops the earlier one."""
    merged = dict(earlier)
    for name, value in stored_reading(given).items():
        merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    if dedupe is not None:
        merged["dedupe"] = dedupe
    return ReadOptions(**{name: value for name, value in merged.items() if value != ""})


def for_counting(options: ReadOptions, dedupe: bool | None) -> ReadOptions:
    """Nobody sees a count's links, so it would take a person's further rows for more people."""
    undeclared = dedupe is None and not options.columns.get("person")
    return replace(options, dedupe=True) if undeclared else options


def earlier_reading(
    memory: CustodianMemory | None, given: ReadOptions, file: str
) -> dict[str, Any]:
    """A memory of version 1 has no flags, but shows the two that keys depend on."""
    if memory is None:
        return {}
    if memory.reading is not None:  # Each extract has ages of its own date.
        return {name: value for name, value in memory.reading.items() if name != "age_on"}
    if memory.numbers.names and "person" not in given.columns:
        raise InputError(
            f"The earlier run read person numbers from {file}, and without them its people would "
            "get new keys. Give --column person=HEADER once more, and it will be remembered."
        )
    anchors = memory.numbers if memory.numbers.names else memory.ids
    starts = range(0, len(anchors.pseudonyms), PSEUDONYM_BYTES)
    people = {anchors.pseudonyms[at : at + PSEUDONYM_BYTES] for at in starts}
    return {"dedupe": True} if len(people) < len(anchors.names) else {}


def reading_notes(
    file: str, given: ReadOptions, used: ReadOptions, memory: CustodianMemory | None
) -> tuple[list[str], list[str]]:
    """Which flags were taken from the earlier run, and which differ from its."""
    if memory is None:
        return [], []
    now = used.to_arguments()
    before = now if memory.reading is None else ReadOptions(**memory.reading).to_arguments()
    kept = " ".join(flag for flag in now if flag not in given.to_arguments())
    changes = {
        "with": [flag for flag in now if flag not in before],
        "without": [flag for flag in before if flag not in now],
    }
    said = " and ".join(f"{word} {' '.join(flags)}" for word, flags in changes.items() if flags)
    return (
        [f"As in the earlier run, {file} is read with {kept}."] * bool(kept),
        [f"Unlike the earlier run, this one reads {file} {said}."] * bool(said),
    )


def inherit_threshold(given: str | float | None, earlier: float | None) -> float | None:
    """`earlier` is None unless the earlier run's scores were on this one's scale."""
    if given is None:
        return earlier
    try:
        return None if str(given).lower() == "auto" else float(given)
    except ValueError:
        raise InputError(
            f"The threshold {str(given)[:60]!r} is neither a number from 0 to 1 nor auto."
        ) from None


def described(schema: Schema, protocol: str | None, scoring: Scoring) -> dict[str, str]:
    """The settings in words, to compare with `differences`."""
    words = {
        "the list of fields": ", ".join(field.name for field in schema.fields),
        "the schema": f"version {schema.version}, digest {schema.digest().hex()[:8]}",
        "the threshold": "auto" if scoring.threshold is None else str(scoring.threshold),
        "the similarity": scoring.similarity or "the schema's",
        "the solver": scoring.solver,
    }
    return words | ({"the protocol": protocol} if protocol else {})


def differences(now: Mapping[str, str], before: Mapping[str, str]) -> list[str]:
    return [
        f"Unlike the earlier run, {what} is {value}. It was {before[what]}."
        for what, value in now.items()
        if before.get(what, value) != value
    ]

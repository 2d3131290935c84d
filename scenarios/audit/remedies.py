"""The changes that an audit tries. None is one that the audited linkage has already."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nearlink.core.errors import InputError
from nearlink.core.schema.fields import AREAS, DateField, Field
from nearlink.core.schema.model import Schema, schema_from, schema_table
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.schemas import inline_toml
from nearlink.parties.tables.headers import usual_name
from nearlink.scenarios.audit.results import Audit

DIFFUSION_IS_BROKEN = (
    "A published attack breaks diffusion, the kind of mixing that the hardened preset uses "
    "(Armknecht and Schäfer, 2026). This audit does not run that attack in full, so treat such "
    "CLKs as identifiable whatever it found."
)
SEALED_IS_UNREVIEWED = (
    "Nobody outside the project has reviewed the sealed protocol. It limits what a linkage unit "
    "can learn, even one that cheats, but cannot stop it from returning wrong links, or a "
    "custodian from lying about its data."
)
_FLOORS_KM = (50, 200)
_HARDENED = schema_table(preset_schema("hardened"))


@dataclass(frozen=True)
class Remedy:
    name: str
    title: str
    words: str
    """What it does, for someone with no cryptography."""
    schema: Schema
    protocol: str
    flags: str = ""
    edit: str = ""
    """What to do to the schema file, where no flag does it."""
    lines: str = ""
    """The TOML that `edit` speaks of."""
    topics: tuple[str, ...] = ()
    """The leaks that it is tried on. By default, all."""

    @property
    def file_name(self) -> str:
        return f"schema-{self.name}.toml"

    def paste(self, folder: Path | None) -> str:
        """Its flags. An edited schema is among them if `folder` keeps it."""
        file = f"--schema {shlex.quote(str(folder / self.file_name))}" if folder else ""
        return f"{self.flags} {file if self.edit else ''}".strip()

    @property
    def caveat(self) -> str:
        if self.name == "sealed":
            return SEALED_IS_UNREVIEWED
        return DIFFUSION_IS_BROKEN * self.is_broken

    @property
    def is_broken(self) -> bool:
        return self.name == "diffusion"


def diffuses(schema: Schema) -> bool:
    return any(step.type == "diffusion" for step in schema.hardening)


def default_release(audit: Audit) -> Remedy:
    words = (
        "Every record then gets a link id, matched or not, so having one says nothing. This is "
        "the default, so act only if your plan was made with --release matched."
    )
    title = "Give every record a link id"
    return Remedy("release", title, words, audit.schema, audit.protocol, "--release all")


def remedies_for(audit: Audit) -> list[Remedy]:
    found: list[Remedy] = []
    of_clks = [_sealed, _one_filter, _diffusion, _floors] if audit.protocol == "clk" else []
    for propose in (*of_clks, _no_address):
        try:
            found += propose(audit)
        except InputError:  # The change would make this schema invalid.
            continue
    return found


def _changed(
    audit: Audit,
    name: str,
    title: str,
    words: str,
    keys: dict[str, Any],
    topics: tuple[str, ...] = (),
) -> Remedy:
    table = schema_table(audit.schema)
    keys = {key: value for key, value in keys.items() if value != table[key]}
    edit = "Put this at the top of the schema file, in place of what it says for "
    edit += " and ".join(keys)
    lines = "\n".join(f"{key} = {inline_toml(value)}" for key, value in keys.items())
    schema = schema_from(table | keys)
    return Remedy(name, title, words, schema, audit.protocol, "", edit, lines, topics)


def _without(schema: Schema, fields: list[Field]) -> tuple[Schema, str]:
    names, table = [field.name for field in fields], schema_table(schema)
    table["fields"] = [field for field in table["fields"] if field["name"] not in names]
    edit = f"Delete these fields from the schema file: {', '.join(names)}"
    steps = table["hardening"]
    if all(field["kind"] != "location" for field in table["fields"]):
        table["hardening"] = [step for step in steps if step["type"] != "location-floor"]
    return schema_from(table), edit + ", and the location-floor" * (steps != table["hardening"])


def _same_fields(preset: str, schema: Schema) -> Schema:
    by_year = [f.name for f in schema.fields if isinstance(f, DateField) and f.tokens == "year"]
    return preset_schema(
        preset, ["birth_year" if field.name in by_year else field.name for field in schema.fields]
    )


def _sealed(audit: Audit) -> Iterator[Remedy]:
    words = (
        "The linkage unit then gets no CLK. It sees how well anonymous pairs of records agree, and "
        "learns the row numbers of the likely matches alone. It is the default for your own files. "
        "It takes longer, and sends far more bytes."
    )
    title = "Use the sealed protocol"
    yield Remedy("sealed", title, words, audit.schema, "sealed", "--protocol sealed")


def _one_filter(audit: Audit) -> Iterator[Remedy]:
    if audit.schema.layout == "single":
        return
    name, title = "one-filter", "Scramble all details together"
    words = "Each detail is now scrambled by itself, which shows who shares a name or a street."
    if audit.preset:
        schema = _same_fields("standard", audit.schema)
        yield Remedy(name, title, words, schema, audit.protocol, "--preset standard")
    else:
        yield _changed(audit, name, title, words, {"layout": "single"})


def _diffusion(audit: Audit) -> Iterator[Remedy]:
    schema = audit.schema
    if any(s.type in ("diffusion", "saul") for s in schema.hardening):
        return
    name = "diffusion"
    words = "Diffusion mixes each CLK further, so that only very alike records still look alike."
    if audit.preset in ("standard", "fields"):
        title, hardened = "Use the hardened preset", _same_fields("hardened", schema)
        yield Remedy(
            name, title, f"It adds diffusion. {words}", hardened, "clk", "--preset hardened"
        )
        return
    # Noise must come last. A sparse filter shows through diffusion, and Dice misreads its output.
    steps = schema_table(schema)["hardening"]
    at = next((n for n, step in enumerate(steps) if step["type"] == "bit-flip"), len(steps))
    keys = {
        "layout": "single",
        "load": max(schema.load, _HARDENED["load"]),
        "similarity": "centred",
        "hardening": [*steps[:at], *_HARDENED["hardening"], *steps[at:]],
    }
    yield _changed(audit, name, "Add diffusion", words, keys)


def _floors(audit: Audit) -> Iterator[Remedy]:
    steps = schema_table(audit.schema)["hardening"]
    others = [step for step in steps if step["type"] != "location-floor"]
    present = max((step["km"] for step in steps if step not in others), default=0)
    for km in _FLOORS_KM:
        if km > present:
            yield _changed(
                audit,
                f"floor-{km}km",
                f"Blur map positions to {km} km",
                f"This location floor moves each home to the middle of a square {km} km wide "
                "before scrambling. The written address is not blurred.",
                {"hardening": [{"type": "location-floor", "km": km}, *others]},
                ("places",),
            )


def _no_address(audit: Audit) -> Iterator[Remedy]:
    address = [
        field
        for field in audit.schema.fields
        if field.address or field.kind == "location" or usual_name(field.name) in ("street", *AREAS)
    ]
    if address:
        schema, edit = _without(audit.schema, address)
        title, words = "Leave the address out", "People are then linked on their other details."
        topics = ("places", "homes")
        yield Remedy("no-address", title, words, schema, audit.protocol, edit=edit, topics=topics)

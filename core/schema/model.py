"""The schema: which fields are encoded, how, and with what share of the bits."""

import hashlib
import math
import re
import tomllib
from functools import cache, reduce
from operator import or_
from types import GenericAlias
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta

from nearlink.core.base.arrays import bytes_for
from nearlink.core.errors import InputError
from nearlink.core.hardening.base import Defence
from nearlink.core.hardening.stacking import check_defences
from nearlink.core.schema.beside import BesideField
from nearlink.core.schema.fields import DateField, Field

SCHEMA_VERSION = 3
MAX_FILTER_BITS = 65_536
MAX_FIELDS = 64
MAX_DEFENCES = 16

Similarity: TypeAlias = Literal["dice", "jaccard", "centred"]


class Schema(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int
    length: Annotated[int, Meta(ge=8, le=MAX_FILTER_BITS)] = 1024
    load: Annotated[float, Meta(ge=0.01, le=2)] = 0.69
    """Insertions for each bit of the filter. ln 2 fills half of it."""
    layout: Literal["single", "fields"] = "single"
    similarity: Similarity = "centred"
    fields: tuple[Field, ...]
    hardening: tuple[Defence, ...] = ()
    """Applied in this order."""

    def __post_init__(self) -> None:
        names = [field.name for field in self.fields]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two `fields` have the `name` {name!r}")
        for field in self.fields if self.version == 1 else ():
            if field.beside_bytes or (isinstance(field, DateField) and field.tokens == "year"):
                raise ValueError(f"the field {field.name!r} needs `version` 2")
        for field in self.fields if self.version < 3 else ():
            if isinstance(field, DateField) and field.tokens == "near_year":
                raise ValueError(f"the field {field.name!r} needs `version` 3")
        if self.fields and not self.clk_fields:
            raise ValueError("`fields` needs one that is no identifier or suffix")
        if self.layout == "fields" and self.length < 64 * len(self.clk_fields):
            raise ValueError('`length` must give each field 64 bits when `layout` is "fields"')
        check_defences(
            self.hardening,
            self.length,
            {field.name: field.kind for field in self.fields},
            one_filter=self.layout == "single",
            lengths=range(8, MAX_FILTER_BITS + 1),
        )

    @property
    def clk_fields(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if not field.beside_bytes)

    @property
    def beside_fields(self) -> tuple[BesideField, ...]:
        return tuple(field for field in self.fields if isinstance(field, BesideField))

    def insertions(self, field: Field) -> int:
        """How many times a value of this field sets a bit."""
        if field.beside_bytes:
            return 0
        if self.layout == "fields":
            return max(1, round(self.load * len(self.segment(field))))
        return max(1, round(self.load * self.length * self._fraction(field)))

    def segment(self, field: Field) -> range:
        """The bits that a field may set. A field's own filter is whole 64-bit words."""
        if field.beside_bytes:
            return range(0)
        if self.layout == "single":
            return range(self.length)
        spare_words = self.length // 64 - len(self.clk_fields)
        sizes = [64 * (1 + math.floor(spare_words * self._fraction(f))) for f in self.clk_fields]
        index = self.clk_fields.index(field)
        return range(sum(sizes[:index]), sum(sizes[: index + 1]))

    def _fraction(self, field: Field) -> float:
        return field.share / math.fsum(other.share for other in self.clk_fields)

    @property
    def output_length(self) -> int:
        """Bits in a record's CLK."""
        length = self.length
        for defence in self.hardening:
            length = defence.length_after(length)
        return length

    @property
    def beside_clk(self) -> tuple[str, ...]:
        """The fields that are sent after the CLK. With none, a row is its CLK and no more."""
        return tuple(field.name for field in self.beside_fields)

    @property
    def clk_bytes(self) -> int:
        return bytes_for(self.output_length)

    @property
    def row_bytes(self) -> int:
        return self.clk_bytes + sum(field.beside_bytes for field in self.fields)

    def digest(self) -> bytes:
        """The same for two schemas that mean the same, however they were written."""
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).digest()


def parse_schema(text: str, source: str = "the schema") -> Schema:
    try:
        return schema_from(tomllib.loads(text), source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from None


def schema_from(table: dict[str, Any], source: str = "the schema") -> Schema:
    """Validate a schema that is given as plain dictionaries and lists."""
    if table.get("version", SCHEMA_VERSION) not in range(1, SCHEMA_VERSION + 1):
        raise InputError(
            f"{source}: `version` is {table['version']!r}, and this nearlink reads versions "
            f"1 to {SCHEMA_VERSION}. Correct it, or upgrade nearlink."
        )
    try:
        known = (tuple(base.registry.values()) for base in (Field, Defence))
        return Schema(**msgspec.structs.asdict(msgspec.convert(table, _schema_of(*known))))
    except msgspec.ValidationError as error:
        cause = re.sub(r" - at `\$\.", " at `", str(error))
        for key, names in (("type", Defence.registry), ("kind", Field.registry)):
            if re.search(rf"\]\.{key}`$", cause):
                cause += f". The {key}s are {', '.join(names)}, and --plugin FILE adds others"
        page = "attacks" if "`hardening" in cause else "schema"
        raise InputError(f"{source}: {cause}. See docs/{page}.md for the keys.") from None


@cache
def _schema_of(kinds: tuple[Any, ...], defences: tuple[Any, ...]) -> Any:
    """`Schema`, with its two lists narrowed to what is registered now."""
    members: list[Any] = [
        ("fields", _listing(kinds, Meta(min_length=1, max_length=MAX_FIELDS))),
        ("hardening", _listing(defences, Meta(max_length=MAX_DEFENCES)), ()),
    ]
    return msgspec.defstruct("Schema", members, bases=(Schema,), frozen=True, kw_only=True)


def _listing(choices: tuple[Any, ...], length: Meta) -> Any:
    return Annotated[GenericAlias(tuple, (reduce(or_, choices), ...)), length]


def schema_table(schema: Schema) -> dict[str, Any]:
    """The inverse of `schema_from`."""
    table: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(schema))
    return table

"""clkhash's JSON schema. Versions 1 and 2 are rewritten as version 3."""

import codecs
import hashlib
import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from nearlink.core.errors import InputError
from nearlink.core.schema.model import MAX_FILTER_BITS

_MAX_UNFOLDED_BITS = 2**20
_MAX_BLAKE_KEY_BYTES = 64
_MAX_HKDF_BLOCKS = 255
_Insertions = Annotated[int, Meta(ge=0, le=MAX_FILTER_BITS)]


class Kdf(Struct, frozen=True, rename={"key_size": "keySize"}):
    type: Literal["HKDF", "legacy"]
    hash: Literal["SHA256", "SHA512"] = "SHA256"
    salt: bytes | None = None
    info: bytes | None = None
    key_size: Annotated[int, Meta(ge=1)] = 64


class Config(Struct, frozen=True, rename={"length": "l"}):
    length: Annotated[int, Meta(ge=1, le=MAX_FILTER_BITS)]
    kdf: Kdf
    xor_folds: Annotated[int, Meta(ge=0, le=16)] = 0

    @property
    def unfolded_length(self) -> int:
        return self.length << self.xor_folds


class Format(Struct, frozen=True, rename="camel"):
    type: Literal["string", "integer", "date", "enum"]
    encoding: Literal["ascii", "utf-8", "utf-16", "utf-32"] = "utf-8"
    pattern: str | None = None
    case: Literal["upper", "lower", "mixed"] = "mixed"
    min_length: int | None = None
    max_length: int | None = None
    minimum: int | None = None
    maximum: int | None = None
    format: str | None = None
    values: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.type == "date" and not self.format:
            raise ValueError("a date needs a `format`")
        if self.type == "enum" and self.values is None:
            raise ValueError("an enum needs `values`")
        try:
            re.compile(self.pattern or "")
        except re.error as error:
            raise ValueError(f"`pattern` is not a regular expression: {error}") from None

    def to_bytes(self, token: str) -> bytes:
        """UTF-16 and UTF-32 as clkhash writes them on x86-64 and ARM, on any machine."""
        if self.type != "string" or self.encoding in ("ascii", "utf-8"):
            return token.encode()
        mark = codecs.BOM_UTF16_LE if self.encoding == "utf-16" else codecs.BOM_UTF32_LE
        return mark + token.encode(f"{self.encoding}-le")


class Ngram(Struct, frozen=True, tag="ngram"):
    n: Annotated[int, Meta(ge=1, le=64)]
    positional: bool = False


class Exact(Struct, frozen=True, tag="exact"):
    pass


class Numeric(Struct, frozen=True, tag="numeric", rename={"distance": "thresholdDistance"}):
    distance: Annotated[float, Meta(gt=0, le=1e18)]
    resolution: Annotated[int, Meta(ge=1, le=10_000)]
    fractional_precision: Annotated[int, Meta(ge=0, le=30)] = 0

    def __post_init__(self) -> None:
        if not self.step:
            raise ValueError("`thresholdDistance` rounds to 0 at this `fractional_precision`")

    @property
    def scale(self) -> int:
        return int(10**self.fractional_precision)

    @property
    def step(self) -> int:
        return round(self.distance * self.scale)


class Strategy(Struct, frozen=True, rename="camel"):
    bits_per_token: _Insertions | None = None
    bits_per_feature: _Insertions | None = None

    def __post_init__(self) -> None:
        if (self.bits_per_token is None) == (self.bits_per_feature is None):
            raise ValueError("give one of `bitsPerToken` and `bitsPerFeature`")


class Hash(Struct, frozen=True):
    type: Literal["blakeHash", "doubleHash"]
    prevent_singularity: bool = False


class MissingValue(Struct, frozen=True, rename="camel"):
    sentinel: str
    replace_with: str | None = None


class Hashing(Struct, frozen=True, rename="camel"):
    comparison: Ngram | Exact | Numeric
    strategy: Strategy
    hash: Hash = Hash("blakeHash")
    missing_value: MissingValue | None = None


class Feature(Struct, frozen=True):
    identifier: str
    ignored: bool = False
    format: Format | None = None
    hashing: Hashing | None = None

    def __post_init__(self) -> None:
        if not self.ignored and not (self.format and self.hashing):
            raise ValueError("a feature needs `format` and `hashing`, unless it is `ignored`")


class Hashed(Struct, frozen=True):
    """A feature that is not ignored. Its position among all the features chooses its keys."""

    position: int
    identifier: str
    format: Format
    hashing: Hashing


class ClkhashSchema(Struct, frozen=True, rename={"config": "clkConfig"}):
    version: int
    config: Config
    features: Annotated[tuple[Feature, ...], Meta(min_length=1, max_length=4096)]

    def __post_init__(self) -> None:
        kdf, length = self.config.kdf, self.config.unfolded_length
        blake = any(feature.hashing.hash.type == "blakeHash" for feature in self.hashed)
        most_key_bytes = _MAX_HKDF_BLOCKS * hashlib.new(kdf.hash).digest_size
        faults = {
            "`l` is below 2 bits": length < 2,
            f"`l` with `xor_folds` is over {_MAX_UNFOLDED_BITS} bits": length > _MAX_UNFOLDED_BITS,
            "blakeHash needs an `l` that is a power of two": blake and length & (length - 1),
            "blakeHash needs a `keySize` up to 64": blake and kdf.key_size > _MAX_BLAKE_KEY_BYTES,
            "HKDF cannot give keys of that `keySize` to so many `features`": (
                2 * len(self.features) * kdf.key_size > most_key_bytes
            ),
            "a `kdf` of type legacy is not supported, as it gives all features one key": (
                kdf.type == "legacy"
            ),
        }
        for fault, found in faults.items():
            if found:
                raise ValueError(fault)

    @property
    def hashed(self) -> list[Hashed]:
        return [
            Hashed(position, feature.identifier, feature.format, feature.hashing)
            for position, feature in enumerate(self.features)
            if not feature.ignored and feature.format and feature.hashing
        ]

    def digest(self) -> bytes:
        """Of all that decides the bits. Identifiers do not."""
        parts = [(one.position, one.format, one.hashing) for one in self.hashed]
        return hashlib.sha256(msgspec.json.encode([self.config, parts], order="sorted")).digest()


def clkhash_schema_from(table: Any, source: str = "the schema") -> ClkhashSchema:
    try:
        return msgspec.convert(as_version_3(table), ClkhashSchema)
    except msgspec.ValidationError as error:
        cause = str(error).replace(" - at `$.", " at `")
        raise InputError(f"{source} is not a usable clkhash schema: {cause}.") from None


class _Outline(Struct, rename={"config": "clkConfig"}):
    version: Literal[1, 2, 3]
    config: dict[str, Any]
    features: list[dict[str, Any]]


class _Version1(Struct):
    k: _Insertions
    hash: dict[str, Any]


class _Weight(Struct):
    weight: Annotated[float, Meta(ge=0, le=MAX_FILTER_BITS)] = 1


def as_version_3(table: Any) -> dict[str, Any]:
    """Keys that the older version does not know are carried along, to be warned about."""
    outline = msgspec.convert(table, _Outline)
    config, features = outline.config, outline.features
    if outline.version == 1:
        shared = msgspec.convert(config, _Version1)
        config = {key: value for key, value in config.items() if key not in ("k", "hash")}
        features = [_from_version_1(feature, shared) for feature in features]
    if outline.version <= 2:
        features = [_from_version_2(feature) for feature in features]
    return {**table, "clkConfig": config, "features": features}


def _from_version_1(feature: dict[str, Any], shared: _Version1) -> dict[str, Any]:
    if not isinstance(hashing := feature.get("hashing"), dict):
        return feature
    weight = msgspec.convert(hashing, _Weight).weight
    if weight == 0:
        return {"identifier": feature.get("identifier"), "ignored": True}
    kept = {key: value for key, value in hashing.items() if key != "weight"}
    added = {"strategy": {"k": round(weight * shared.k)}, "hash": shared.hash}
    return feature | {"hashing": kept | added}


def _from_version_2(feature: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(feature.get("hashing"), dict):
        return feature
    hashing = dict(feature["hashing"])
    size, positional = hashing.pop("ngram", None), hashing.pop("positional", False)
    hashing["comparison"] = {"type": "ngram", "n": size, "positional": positional}
    if isinstance(strategy := hashing.get("strategy"), dict):
        names = {"k": "bitsPerToken", "numBits": "bitsPerFeature"}
        hashing["strategy"] = {names.get(key, key): value for key, value in strategy.items()}
    return feature | {"hashing": hashing}

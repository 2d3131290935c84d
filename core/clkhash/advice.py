"""Where a clkhash schema is weak, or does not do what it seems to say."""

from collections.abc import Iterator
from typing import Any

import msgspec

from nearlink.core.clkhash.schema import ClkhashSchema, as_version_3

_SHORT_FILTER_BITS = 512
_SHORT_KEY_BYTES = 16
_FEW_FEATURES = 3
_FREE_TEXT_KEYS = ("description", "$schema")


def schema_warnings(schema: ClkhashSchema, table: dict[str, Any]) -> list[str]:
    """`table` is the JSON that the schema was made from."""
    ignored = _ignored_keys(as_version_3(table), msgspec.to_builtins(schema), "")
    warnings = [
        f"clkhash ignores the key `{path}`, and so does nearlink."
        + " Only `xor_folds` folds a filter." * path.endswith("xorFolds")
        for path in ignored
    ]
    return warnings + list(_weaknesses(schema))


def _ignored_keys(given: Any, understood: Any, path: str) -> Iterator[str]:
    if isinstance(given, dict) and isinstance(understood, dict):
        for key, value in given.items():
            inner = f"{path}.{key}".lstrip(".")
            if key in understood:
                yield from _ignored_keys(value, understood[key], inner)
            elif key not in _FREE_TEXT_KEYS:
                yield inner
    elif isinstance(given, list):
        for index, pair in enumerate(zip(given, understood, strict=True)):
            yield from _ignored_keys(*pair, f"{path}[{index}]")


def _weaknesses(schema: ClkhashSchema) -> Iterator[str]:
    config, features = schema.config, schema.hashed
    if config.length < _SHORT_FILTER_BITS:
        yield f"`l` is {config.length} bits, so unrelated records will look alike. 1024 is usual."
    if config.kdf.key_size < _SHORT_KEY_BYTES:
        yield f"`keySize` is {config.kdf.key_size} bytes, so the keys can be guessed. 64 is usual."
    if not features:
        yield "Every feature is `ignored`, so every CLK is blank."
    elif len(features) < _FEW_FEATURES:
        yield "With so few features, whole CLKs repeat, and their frequencies give values away."
    if doubled := [one.identifier for one in features if one.hashing.hash.type == "doubleHash"]:
        yield (
            f"doubleHash ({', '.join(doubled)}) sets evenly spaced bits, which an attacker can "
            "find without the secret. blakeHash does not."
        )
    for one in features:
        missing = one.hashing.missing_value
        if missing and (missing.sentinel if missing.replace_with is None else missing.replace_with):
            yield (
                f"A missing {one.identifier} is hashed as text, so missing values match each "
                'other. `"replaceWith": ""` stops that.'
            )

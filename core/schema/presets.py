"""Ready-made schemas for whichever of the usual fields the custodians share."""

from collections.abc import Collection
from typing import Any

from nearlink.core.errors import InputError
from nearlink.core.schema.model import SCHEMA_VERSION, Schema, schema_from

KINDS = {
    "given_name": "name",
    "middle_name": "name",
    "surname": "name",
    "date_of_birth": "date",
    "sex": "category",
    "phone": "text",
    "email": "text",
    "street": "text",
    "suburb": "text",
    "postcode": "text",
    "state": "category",
    "location": "location",
}
"""The fields that presets know, and their kinds."""
BESIDE_KINDS = {"identifier": "identifier", "suffix": "suffix"}
"""Those that version 2 adds, which take no share of the bits."""
DERIVED_FIELDS: dict[str, dict[str, Any]] = {
    "second_surname": {"kind": "name", "role": "family"},
    "medicare_family": {"kind": "category", "role": "household"},
    "identifier_end": {"kind": "category", "role": "personal"},
}
"""Those that version 3 adds, which may be cut from a name or an identifier."""

_PERSON_SHARES = {
    "given_name": 23,
    "middle_name": 7,
    "surname": 21,
    "date_of_birth": 32,
    "sex": 6,
    "phone": 10,
    "email": 10,
    "second_surname": 10,
    "medicare_family": 6,
    "identifier_end": 8,
}
_YEAR_SHARE = 16
_ADDRESS_TEXT_WEIGHTS = {"street": 8, "suburb": 6, "postcode": 6, "state": 1}
# Relatives share a surname and an address, so together these must stay well under a half.
_ADDRESS_SHARE = 18
# With no date, only the address tells namesakes apart.
_ADDRESS_SHARE_WITH_NO_DATE = 26
_LOCATION_PART = 0.6

_TUNED_FIELDS: dict[str, dict[str, Any]] = {
    "given_name": {"key": "names", "initial": True},
    "middle_name": {"key": "names"},
    "surname": {"key": "names"},
    "date_of_birth": {"tokens": "parts"},
}
_STANDARD: dict[str, Any] = {"load": 0.5, "tuned": _TUNED_FIELDS}

# Keys of the schema, and those that `preset_schema` takes out.
_RECIPES: dict[str, dict[str, Any]] = {
    "standard": _STANDARD,
    "article": {
        "length": 1000,
        "similarity": "jaccard",
        "address_share": 200 / 690 * 100,
        "location_part": 1.0,
        "tuned": {"location": {"method": "e2lsh-2d"}},
    },
    "ngram": {"similarity": "dice", "address_share": 10, "location_part": 0.0},
    "fields": {
        "length": 2048,
        "load": 0.4,
        "layout": "fields",
        "address_share": 40,
        "location_part": 0.3,
        "tuned": {
            # Filters of one size under one key can be compared crosswise, for swapped names.
            "given_name": {"key": "names", "share": 18, "initial": True},
            "surname": {"key": "names", "share": 18, "initial": True},
            "location": {"finest_km": 0.25},
        },
    },
    # Five inputs are enough only because the filter is dense: lower `load`, and non-matches show.
    "hardened": _STANDARD | {"hardening": [{"type": "diffusion", "inputs": 5}]},
}
PRESETS = tuple(_RECIPES)


def preset_schema(
    preset: str,
    available: Collection[str] = tuple(KINDS),
    address_share: float | None = None,
    *,
    version: int = SCHEMA_VERSION,
) -> Schema:
    """`address_share` is the percentage of the bits for the address, in place of the preset's.

    With "birth_year" or "age" available and no "date_of_birth", dates are compared by their years.
    """
    if preset not in _RECIPES:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    recipe = dict(_RECIPES[preset])
    budget = _ADDRESS_SHARE if "date_of_birth" in available else _ADDRESS_SHARE_WITH_NO_DATE
    usual_share, tuned = recipe.pop("address_share", budget), recipe.pop("tuned", {})
    if version < 3:
        available = set(available) - {*DERIVED_FIELDS, "age"}
    by_year = version > 1 and not {"birth_year", "age"}.isdisjoint(available)
    person = {name: share for name, share in _PERSON_SHARES.items() if name in available}
    if by_year and "date_of_birth" not in available:
        person["date_of_birth"] = _YEAR_SHARE
        tuned = tuned | {"date_of_birth": {"tokens": "near_year" if "age" in available else "year"}}
    shares = _shares(
        person,
        available,
        usual_share if address_share is None else address_share,
        recipe.pop("location_part", _LOCATION_PART),
    )
    if not shares:
        raise InputError(f"The preset {preset!r} uses none of these fields. Write a schema.")
    fields = [
        {"name": name, "share": share, "address": name not in _PERSON_SHARES}
        | (DERIVED_FIELDS.get(name) or {"kind": KINDS[name]})
        | tuned.get(name, {})
        for name, share in shares.items()
    ]
    if version > 1:
        fields += [{"name": n, "kind": kind} for n, kind in BESIDE_KINDS.items() if n in available]
    return schema_from({"version": version, **recipe, "fields": fields})


def _shares(
    person: dict[str, int], available: Collection[str], address: float, location_part: float
) -> dict[str, float]:
    """The address has one budget. Where its text or its location is absent, the other takes it."""
    text = {name: weight for name, weight in _ADDRESS_TEXT_WEIGHTS.items() if name in available}
    if "location" not in available:
        location_part = 0.0
    elif location_part and set(text) <= {"state"}:
        location_part = 1.0
    if set(text) == {"state"} and not location_part:
        address /= sum(_ADDRESS_TEXT_WEIGHTS.values())  # A state alone is hardly an address.
    shares = {name: (100 - address) * n / sum(person.values()) for name, n in person.items()}
    for name, weight in text.items():
        shares[name] = address * (1 - location_part) * weight / sum(text.values())
    shares["location"] = address * location_part
    return {name: round(share, 2) for name, share in shares.items() if share >= 0.01}

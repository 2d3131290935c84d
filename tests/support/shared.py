"""Data that may not be committed lives beside the checkout. Tests skip without it."""

from pathlib import Path

import pytest

_SHARED = Path(__file__).resolve().parents[3] / "shared"

# Each outside set, a preset, and the least F1 that it must reach with nothing given.
F1_TARGETS = [
    ("historical", "standard", 0.86),
    ("historical", "fields", 0.92),
    ("febrl4", "standard", 0.96),
    ("febrl4", "fields", 0.99),
]
RLDATA_COLUMNS = {
    "given_name": "fname_c1",
    "middle_name": "fname_c2",
    "surname": "lname_c1",
    "birth_year": "by",
    "birth_month": "bm",
    "birth_day": "bd",
}


def shared_path(relative: str) -> Path:
    path = _SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent")
    return path

"""Data that may not be committed lives beside the checkout. Tests skip without it."""

from pathlib import Path

import pytest

_SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared_path(relative: str) -> Path:
    path = _SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent")
    return path

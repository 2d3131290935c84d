"""A floor on location precision: every position moves to the middle of its cell of a fixed grid."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from nearlink.core.base.geo import KM_PER_DEGREE
from nearlink.core.hardening.base import Defence
from nearlink.core.records import Positions, Records


class LocationFloor(Defence, frozen=True, kw_only=True, tag="location-floor"):
    """Moves each position to the middle of its cell in a fixed grid, before hashing."""

    title = "Location floor"
    changes_bits: ClassVar[bool] = False
    km: Annotated[float, Meta(ge=0.01, le=5000)]

    def check(self, length: int, kinds: Mapping[str, str]) -> None:
        if "location" not in kinds.values():
            raise ValueError('needs one of the `fields` to have the `kind` "location"')

    def before_hashing(self, records: Records) -> Records:
        snapped = {name: self._snap(column) for name, column in records.positions.items()}
        return replace(records, positions=snapped)

    def _snap(self, positions: Positions) -> Positions:
        """Bands of latitude, each cut into as many cells as fit, so none is narrow near a pole."""
        bands = np.floor(180 * KM_PER_DEGREE / self.km)
        band = np.minimum(np.floor((positions.latitude + 90) / 180 * bands), bands - 1)
        latitude = (band + 0.5) * 180 / bands - 90
        round_km = 360 * KM_PER_DEGREE * np.cos(np.radians(latitude))
        cells = np.maximum(1, np.floor(round_km / self.km))
        cell = np.floor((positions.longitude + 180) / 360 * cells) % cells
        return Positions(latitude, (cell + 0.5) * 360 / cells - 180, positions.precision_km)

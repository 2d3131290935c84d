"""G-NAF's addresses as a clerk might type them, and how near the geocoder puts them."""

import random
import string

import numpy as np
import polars as pl

from nearlink.core.base.geo import distance_km

SHORT = {
    "STREET": ["St", "St."],
    "ROAD": ["Rd"],
    "COURT": ["Ct", "Crt"],
    "CRESCENT": ["Cres", "Cr"],
    "DRIVE": ["Dr", "Dve"],
    "CIRCUIT": ["Cct"],
    "PLACE": ["Pl"],
    "TERRACE": ["Tce"],
    "AVENUE": ["Ave", "Av"],
    "HIGHWAY": ["Hwy"],
    "BOULEVARD": ["Blvd"],
    "PARADE": ["Pde"],
}


def mistype(text, rng):
    """Replace, insert, drop or transpose one character, which may be a space."""
    at, letter = rng.randrange(max(1, len(text) - 1)), rng.choice(string.ascii_lowercase)
    here, following = text[at : at + 1], text[at + 1 : at + 2]
    edit = rng.choice([letter + following, here + letter + following, following, following + here])
    return text[:at] + edit + text[at + 2 :]


def retyped(gnaf, count, one_line, seed=1):
    """70% get a short street type, 50% a typo in the street and 25% one in the suburb.

    10% lose their postcode. Returns the addresses and the rows that they came from.
    """
    rng = random.Random(seed)
    rows = gnaf[rng.sample(range(len(gnaf)), count)]
    typed = []
    for row in rows.iter_rows(named=True):
        kind = row["street_type"]
        number = row["address"].rpartition(f"{row['street_name']} {kind} ")[0].split()
        if len(number) == 3 and number[0] == "UNIT" and rng.random() < 0.5:
            number = [f"{number[1]}/{number[2]}"]
        if rng.random() < 0.7:
            kind = rng.choice(SHORT.get(kind, [kind]))
        street, suburb = f"{row['street_name']} {kind}".title(), row["locality"].title()
        street = mistype(street, rng) if rng.random() < 0.5 else street
        suburb = mistype(suburb, rng) if rng.random() < 0.25 else suburb
        postcode = row["postcode"] if rng.random() < 0.9 else ""
        street = " ".join([*number, street])
        line = f"{street}{rng.choice([', ', ' '])}{suburb} NT {postcode}"
        parts = {"street": street, "suburb": suburb, "state": "NT", "postcode": postcode}
        typed.append({"address": line} if one_line else parts)
    return pl.DataFrame(typed), rows


def landings(positions, rows):
    """Which are within 500 m, and which are further off though they claim to be within it."""
    true = (rows[axis].cast(pl.Float64).to_numpy() for axis in ("lat", "lon"))
    km = np.nan_to_num(distance_km(positions.latitude, positions.longitude, *true), nan=-1)
    return (km >= 0) & (km <= 0.5), (km > 0.5) & (positions.precision_km <= 0.5)

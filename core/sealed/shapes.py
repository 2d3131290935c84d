"""Shapes: which slots of a sketch make each match key.

A simulates damaged copies of a person, and takes one shape after another for the most copies
that it newly finds. All that it uses of its file is a profile, rounded so that one row seldom
moves it: how often each field is missing, and how common the parts of its values are.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Mask
from nearlink.core.schema.fields import DateField, LocationField
from nearlink.core.sealed.keystream import mixed
from nearlink.core.sealed.layout import (
    ABSENT,
    DETAIL,
    HASHES,
    WHOLE,
    YEARS,
    Form,
    Layout,
)
from nearlink.core.sealed.sketches import CELL_KM, Sketches, others_with_a_lone_value

_FEWEST_TO_PROFILE, _MOST_TO_PROFILE = 100, 20_000
_QUANTILES = np.array([1, 3, 5, 7]) / 8
_FEWEST_COPIES, _MOST_COPIES = 600, 2000
_MOST_PARTS, _MOST_CANDIDATES = 4, 1500
_LEAST_CROWD = 3000
"""A small file gets the keys of one this large, so that few people meet by chance."""
_SELECTIVE, _TOO_COMMON = 0.05, 4.0
"""How many others hold a usual key: few enough to add no part, and too many to use it."""
_CARELESSNESS = 0.05, 0.9
"""The range of the chance that a field of a copy has a typo, is replaced or is missing."""
_MOVED, _SWAPPED = 0.4, 0.1
_HASH_AGREES = 0.06
"""By chance, as are the next. They serve where a file is too small to tell."""
_WHOLE_AGREES = {Form.CATEGORY: 0.5, Form.NUMBER: 1e-7, Form.DATE: 1e-4, Form.YEAR: 0.015}
_WHOLE_COLUMNS = tuple(range(WHOLE, DETAIL))
_DATE_PARTS = ((0, 1, 2, 3), (0, 1, 2, 3, 4, 5), (0, 1, 2, 3, 6, 7), (4, 5, 6, 7))
_FIRST_DIGIT = DETAIL + 3


@dataclass(frozen=True)
class Shapes:
    columns: Mask
    """[shape, column of a sketch]"""
    arbiters: Ints
    """[shape]: the field whose value picks one of a key's holders."""

    def to_bytes(self) -> bytes:
        return np.column_stack([self.arbiters, self.columns]).astype(np.uint8).tobytes()

    @classmethod
    def parse(cls, content: bytes, layout: Layout) -> "Shapes":
        """Any bytes of the right length are shapes."""
        table = np.frombuffer(content, np.uint8).reshape(-1, 1 + layout.sketch_bytes)
        return cls(table[:, 1:] > 0, table[:, 0] % len(layout.blocks))


class _Part(NamedTuple):
    """Some slots of one field, or the same of both names."""

    fields: tuple[int, ...]
    offsets: tuple[int, ...]
    interchangeable: bool
    """Any other MinHashes would do as well, so each shape takes the next ones."""
    survives: Floats
    """[copy]: the chance that it is as in the original."""
    commonness: Floats
    """[copy]: the share of other people who have it."""


def choose_shapes(sketches: Sketches, layout: Layout, count: int, secret: bytes = b"") -> Shapes:
    """`secret` is A's own. Without it B could choose from a guess at A's file, and compare."""
    rough_rows = 2 ** round(np.log2(1 + len(sketches.slots)))
    crowd = max(_LEAST_CROWD, rough_rows)
    copies = int(np.clip(rough_rows // 4, _FEWEST_COPIES, _MOST_COPIES))
    sample = sketches.slots[sketches.order[:_MOST_TO_PROFILE]]
    draws = np.random.default_rng(int.from_bytes(secret))
    parts, evidence = _simulate(sample, layout, copies, draws)
    candidates = _candidates(parts, layout, crowd)
    members = np.array([(*some, *[-1] * (_MOST_PARTS - len(some))) for some in candidates])
    survives, commonness = (
        np.array([*column, np.ones(copies)], np.float32)[members].prod(axis=1)
        for column in ([p.survives for p in parts], [p.commonness for p in parts])
    )
    # A key has one envelope, which both files must give to this person.
    finds = survives / (1 + crowd * commonness) ** 2
    # A copy with too little left to be linked is not worth finding.
    unfound = (1 / (1 + crowd * np.exp(-evidence))).astype(np.float32)

    columns = np.zeros((count, layout.sketch_bytes), bool)
    arbiters, used = np.zeros(count, np.int64), np.zeros(len(layout.blocks), np.int64)
    for shape in range(count):
        best = int(np.einsum("ct,t->c", finds, unfound).argmax())
        unfound *= 1 - finds[best]
        chosen = [parts[at] for at in candidates[best]]
        for part in chosen:
            offsets = np.array(part.offsets)
            if part.interchangeable:
                offsets = DETAIL + (offsets - DETAIL + used[part.fields[0]]) % HASHES
                used[part.fields[0]] += len(offsets)
            for field in part.fields:
                columns[shape, layout.blocks[field].start + offsets] = True
        # The same slots again would find the same copies.
        finds[best] *= 0.8 if any(part.interchangeable for part in chosen) else 0.05
        arbiters[shape] = _arbiter(chosen, layout)
    return Shapes(columns, arbiters)


def _arbiter(parts: list[_Part], layout: Layout) -> int:
    """A field that the key's holders differ in, and that each one's records mostly agree on."""
    whole = {field for part in parts if part.offsets == _WHOLE_COLUMNS for field in part.fields}
    roles = ["birth", "given", "family", "home", "household"]
    ranks = [
        (at in whole, roles.index(block.role) if block.role in roles else len(roles))
        for at, block in enumerate(layout.blocks)
    ]
    return ranks.index(min(ranks))


def _candidates(parts: list[_Part], layout: Layout, crowd: int) -> list[tuple[int, ...]]:
    """Sets of parts of different fields. The address counts as one, since its parts go together."""
    blocks = layout.blocks
    claims = [
        sum({1 if blocks[at].field.address else 2 << at for at in part.fields}) for part in parts
    ]
    usual = [float(np.exp(np.log(part.commonness).mean())) for part in parts]
    growing: list[tuple[tuple[int, ...], int, float]] = [
        ((at,), claims[at], crowd * usual[at]) for at in range(len(parts))
    ]
    found, draws = list(growing), random.Random(0)
    for _ in range(_MOST_PARTS - 1):
        growing = [
            ((*members, at), claimed | claims[at], others * usual[at])
            for members, claimed, others in growing
            if others > _SELECTIVE
            for at in range(members[-1] + 1, len(parts))
            if not claimed & claims[at]
        ]
        if len(growing) > _MOST_CANDIDATES:
            growing = draws.sample(growing, _MOST_CANDIDATES)
        found += growing
    most = max(_TOO_COMMON, 2 * min(others for *_, others in found))
    return [members for members, _, others in found if others <= most]


def _simulate(
    sample: Filters, layout: Layout, copies: int, draws: np.random.Generator
) -> tuple[list[_Part], Floats]:
    """Every part, and for each copy the log of the evidence that is left in it."""
    carelessness = draws.uniform(*_CARELESSNESS, copies)
    moved, swapped = draws.random((2, copies)) < [[_MOVED], [_SWAPPED]]
    parts: list[_Part] = []
    own_evidence, address_evidence = np.zeros((2, copies))
    for at, block in enumerate(layout.blocks):
        slots = sample[:, block.start : block.stop]
        slots = slots[slots[:, 0] != ABSENT]
        profiled = len(sample) >= _FEWEST_TO_PROFILE
        filled = np.round(8 * len(slots) / len(sample)) / 8 if profiled else 1
        fate = draws.random(copies) / carelessness
        present = (fate >= 0.25) & (draws.random(copies) < max(filled, 1 / 8) ** 2)
        replaced = (fate < 0.5) | (moved & block.field.address)
        intact, mistyped = (present & ~replaced & some for some in (fate >= 1, fate < 1))
        if isinstance(block.field, DateField) and block.field.tokens == "near_year":
            mistyped |= intact & (draws.random(copies) < 0.5)
            intact &= ~mistyped
        quantile = draws.integers(len(_QUANTILES), size=copies)
        own, fullness = [], draws.random(copies)
        for offsets, interchangeable, chance, prior in _parts_of(block.form, draws, copies):
            held = slots[:, offsets][(slots[:, offsets] != ABSENT).all(axis=1)]
            # A date may be only a year.
            share = np.round(8 * len(held) / max(1, len(slots))) / 8 if profiled else 1
            survives = np.maximum(intact, mistyped * chance) * (fullness < max(share, 1 / 8))
            common = _commonness(held, prior)[quantile]
            own.append(_Part((at,), offsets, interchangeable, survives, common))
        if isinstance(block.field, LocationField):
            km = np.where(moved, draws.lognormal(2.5, 1.5, copies), mistyped * 0.5)
            for rank, part in enumerate(own[1:], 1):
                width = CELL_KM[part.offsets[0] - DETAIL]
                own[rank] = part._replace(survives=present * np.exp(-2.5 * km / width))
        parts += own
        worth = -np.log(own[0].commonness)
        weight = np.where(own[0].survives > 0, worth, 0.6 * worth * (intact | mistyped))
        weight -= 2 * (present & replaced)
        if block.field.address:
            address_evidence = np.maximum(address_evidence, weight)
        else:
            own_evidence += weight
    if layout.names:
        given, family = ([p for p in parts if p.fields == (at,)] for at in layout.names)
        parts = [
            part._replace(survives=part.survives * ~swapped)
            if part.fields[0] in layout.names
            else part
            for part in parts
        ]
        parts += [
            one._replace(
                fields=layout.names,
                survives=one.survives * other.survives,
                commonness=2 * one.commonness * other.commonness,
            )
            for one, other in zip(given[:2], family[:2], strict=True)
        ]
    return parts, own_evidence + address_evidence


def _parts_of(
    form: Form, draws: np.random.Generator, copies: int
) -> Iterator[tuple[tuple[int, ...], bool, Floats | float, float]]:
    """Its offsets, whether others would do, its chance after a typo, and its prior commonness."""
    yield _WHOLE_COLUMNS, False, 0, _WHOLE_AGREES.get(form, 2e-3)
    if form is Form.TEXT:
        left = draws.uniform(0.3, 0.8, copies)
        for count in (1, 2, 3):
            prior = max(_HASH_AGREES**count, 3e-3)
            yield tuple(range(DETAIL, DETAIL + count)), True, left**count, prior
    elif form is Form.DATE:
        wrong = draws.integers(2, 8, copies)
        for digits in _DATE_PARTS:
            offsets = tuple(_FIRST_DIGIT + digit for digit in digits)
            yield offsets, False, 1.0 * ~np.isin(wrong, digits), 0.25 ** (len(digits) - 1)
    elif form is Form.YEAR:
        for slot in range(YEARS):
            yield (DETAIL + slot,), False, 1.0 * (draws.integers(YEARS, size=copies) > 0), 0.05
    elif form is Form.PLACE:
        for cell in (1, 4, 7, 10):
            yield (DETAIL + cell, DETAIL + cell + 1), False, 0, 2e-4 * 2**cell


def _commonness(slots: Filters, prior: float) -> Floats:
    """At a few quantiles of the rows, to the nearest power of two."""
    if len(slots) < _FEWEST_TO_PROFILE:
        return np.full(len(_QUANTILES), prior)
    keys = slots @ mixed(np.arange(1, 1 + slots.shape[1], dtype=np.uint64))
    holders = np.unique(keys, return_counts=True)[1]
    lone = others_with_a_lone_value(holders, min(1, prior * len(slots) ** 2))
    others = np.maximum(np.sort(np.repeat(holders, holders)) - 1, lone)
    shares = others[(_QUANTILES * len(slots)).astype(int)] / len(slots)
    rounded: Floats = 2.0 ** np.round(np.log2(shares))
    return rounded

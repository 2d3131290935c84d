"""Trials of the attacks that put a name to a CLK."""

from functools import partial

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.errors import InputError
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.scenarios.attacks.base import Attack
from nearlink.scenarios.attacks.view import Knowledge, Reidentify
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab, NotTriedError, Outcome, trial
from nearlink.scenarios.audit.subjects import numbered


def try_naming(
    lab: Lab,
    attack: Reidentify,
    *,
    records: int,
    listed: int | None = None,
    overlap: float = 1.0,
    pairs: int = 0,
    typos: bool = False,
    name: str | None = None,
    fewest: int = FEWEST_RECORDS,
) -> Outcome:
    """The share re-identified, of the people on both sides whom she did not know already.

    `overlap` of the file is on her list of `listed` people. With `typos` her list has the
    generator's mistakes and moves. With too few people to draw on, both sides shrink.
    Every row of a person is in the file, and one is on her list. Naming any of them counts.
    """
    if not 0 <= overlap <= 1 or pairs < 0:
        raise InputError("`overlap` is a share from 0 to 1, and `pairs` cannot be negative.")
    shared = round(records * overlap)
    listed = max(listed or records, shared)
    sample = lab.draw(records + listed - shared, fewest)
    if (drawn := sample.records.count) < records + listed - shared:
        records = min(records, int(drawn / (2 - overlap)))
        shared = round(records * overlap)
        listed = drawn - records + shared
    source = sample.outdated if typos else sample.records
    if source is None:
        raise NotTriedError("Only generated people have a second, outdated record.")
    if not shared:
        raise NotTriedError("The attacker's list has nobody from the file. Raise the overlap.")
    rng, pairs = lab.random(), min(pairs, shared // 2)
    owner, on_list = sample.every_row.records.person, records - shared + rng.permutation(listed)
    in_file = rng.permutation(np.flatnonzero(owner < records))
    owner = owner[in_file]
    known = np.column_stack(np.intersect1d(owner, on_list, return_indices=True)[1:])[:pairs]

    view, knows = lab.view(sample.every_row.take(in_file)), Knowledge(source.take(on_list), known)
    guesses = _checked(attack(view, knows), len(in_file), listed)

    who = _identities(sample.records, lab.schema)
    hidden = np.isin(owner, on_list) & ~np.isin(who[owner], who[on_list[known[:, 1]]])
    if not hidden.any():
        raise NotTriedError("The attacker knows everyone on both sides already.")
    right = (guesses >= 0) & (who[on_list[guesses]] == who[owner])
    scored, rows_each = np.unique(owner[hidden], return_counts=True)
    by_luck = np.bincount(who[on_list])[who[scored]] / (listed - pairs)
    setting = f"{'an outdated' if typos else 'an exact'} list of {listed:,} with "
    setting += f"{shared / records:.0%} of the file" + f", and {pairs:,} known pairs" * bool(pairs)
    return Outcome(
        name or attack.__name__.replace("_", "-"),
        success=len(np.unique(owner[hidden & right])) / len(scored),
        chance=float(np.mean(1 - (1 - by_luck) ** rows_each)),
        records=records,
        setting=setting,
        details={"overlap": shared / records, "listed": listed, "pairs": pairs, "typos": typos},
        scored=len(scored),
    )


def _checked(guesses: Ints, clks: int, listed: int) -> Ints:
    guesses = np.asarray(guesses)
    if guesses.shape != (clks,) or guesses.dtype.kind not in "iu" or guesses.max() >= listed:
        raise InputError(
            f"The attack must return a whole number for each of the {clks:,} CLKs: one of the "
            f"{listed:,} rows of `knows.people`, or -1."
        )
    return np.maximum(guesses.astype(np.int64), -1)


def _identities(records: Records, schema: Schema) -> Ints:
    """Records that are equal in every encoded field count as one person."""
    columns: list[list[str]] = []
    for field in schema.clk_fields:
        if at := records.positions.get(field.name):
            columns += [axis.astype(str).tolist() for axis in (at.latitude, at.longitude)]
        else:
            columns.append(records.text[field.name])
    return numbered(zip(*columns, strict=True))


@trial("names", "put the right name to {} of the people on both", names=True)
def try_names(
    lab: Lab,
    attack: Attack,
    records: int,
    listed: int | None = None,
    overlap: float = 1.0,
    pairs: int = 0,
    typos: bool = False,
) -> Outcome:
    return try_naming(
        lab,
        partial(attack.run, derive=lab.derive) if attack.keys else attack.run,
        records=records,
        listed=listed,
        overlap=overlap,
        pairs=pairs,
        typos=typos,
        name=attack.name,
        # With the keys, each record is attacked by itself.
        fewest=2 if attack.keys else FEWEST_RECORDS,
    )

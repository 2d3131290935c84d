"""Trials of the attacks that put a name to a CLK."""

from functools import partial
from typing import Any

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.scenarios.attacks.base import Attack
from nearlink.scenarios.attacks.view import Knowledge, Reidentify
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab, NotTriedError, Outcome
from nearlink.scenarios.audit.subjects import numbered
from nearlink.scenarios.audit.trial import trial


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
    """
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
    in_file, on_list = rng.permutation(records), records - shared + rng.permutation(listed)
    truth = np.column_stack(np.intersect1d(in_file, on_list, return_indices=True)[1:])
    known, hidden = truth[:pairs], truth[pairs:]

    guesses = attack(lab.view(sample.records.take(in_file)), Knowledge(source.take(on_list), known))

    who = _identities(sample.records, lab.schema)[on_list]
    guessed, wanted = guesses[hidden[:, 0]], who[hidden[:, 1]]
    setting = f"{'an outdated' if typos else 'an exact'} list of {listed:,} with "
    setting += f"{shared / records:.0%} of the file" + f", and {pairs:,} known pairs" * bool(pairs)
    return Outcome(
        name or attack.__name__.replace("_", "-"),
        success=float(np.mean((guessed >= 0) & (who[guessed] == wanted))),
        chance=float(np.bincount(np.delete(who, known[:, 1]))[wanted].mean() / (listed - pairs)),
        records=records,
        setting=setting,
        details={"overlap": shared / records, "listed": listed, "pairs": pairs, "typos": typos},
        scored=len(hidden),
    )


def _identities(records: Records, schema: Schema) -> Ints:
    """Records that are equal in every encoded field count as one person."""
    columns: list[list[str]] = []
    for field in schema.fields:
        if at := records.positions.get(field.name):
            columns += [axis.astype(str).tolist() for axis in (at.latitude, at.longitude)]
        else:
            columns.append(records.text[field.name])
    return numbered(zip(*columns, strict=True))


@trial("names", "put the right name to {} of the people on both", names=True)
def try_names(lab: Lab, attack: Attack, records: int, **setup: Any) -> Outcome:
    run = partial(attack.run, derive=lab.derive) if attack.keys else attack.run
    return try_naming(lab, run, records=records, name=attack.name, **setup)

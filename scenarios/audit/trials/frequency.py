"""Trials of the attacks that read values or tokens out of CLKs."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from nearlink.core.encoding.columns import clean_column
from nearlink.core.schema.fields import Field
from nearlink.parties.tables.headers import usual_name
from nearlink.scenarios.attacks.base import Attack
from nearlink.scenarios.attacks.clk.pattern_mining import common_tokens
from nearlink.scenarios.attacks.view import Knowledge
from nearlink.scenarios.audit.lab import Lab, NotTriedError, Outcome, trial
from nearlink.scenarios.audit.subjects import Generated
from nearlink.scenarios.people.names import surname_table

_COMMONEST = 10
_NEARLY_ALWAYS = 0.9


@trial("values", "read {} of the ten commonest names", counts=True)
def try_values(lab: Lab, attack: Attack, records: int) -> Outcome:
    """The share of the file's ten commonest names that she reads from most of their CLKs."""
    names = [field for field in lab.schema.fields if field.kind == "name"]
    if not names:
        raise NotTriedError("The schema has no name field.")
    field = next((field for field in names if usual_name(field.name) == "surname"), names[0])
    census = isinstance(lab.subjects, Generated) and usual_name(field.name) == "surname"
    file = lab.draw(records if census else 2 * records).rows
    if census:
        counts = _census_counts(field)
    else:
        # No public table is known to fit these people, so half of them stand in for one.
        half = file.records.count // 2
        counts = Counter(filter(None, file.records.text[field.name][half:]))
        file = file.take(np.arange(half))
    column = file.records.text[field.name]
    commonest = Counter(filter(None, column)).most_common(_COMMONEST)
    if len(commonest) < _COMMONEST:
        raise NotTriedError(f"The file has under {_COMMONEST} different names.")

    guesses = attack.run(lab.view(file), Knowledge(counts={field.name: counts}))

    right = Counter(value for value, guess in zip(column, guesses, strict=True) if value == guess)
    success = sum(2 * right[value] > count for value, count in commonest) / _COMMONEST
    setting = f"counts of {field.name}"
    return Outcome(attack.name, success, 1 / _COMMONEST, len(column), setting, scored=_COMMONEST)


def _census_counts(field: Field) -> Mapping[str, int]:
    table = surname_table()
    return dict(zip(clean_column(table["name"].to_list(), field), table["count"], strict=True))


@trial("tokens", "was right about {} of the bits that it tied to tokens", counts=True)
def try_tokens(lab: Lab, attack: Attack, records: int) -> Outcome:
    """The share of assigned positions that are set in 90% of the CLKs with their token."""
    both = lab.draw(2 * records).rows
    halves = list(map(both.take, np.array_split(np.arange(both.records.count), 2)))
    view, (file, similar) = lab.view(halves[0]), (half.records for half in halves)

    found = attack.run(view, Knowledge(similar))

    bits, holders = view.bits(), common_tokens(file, lab.schema, rarest=0.01)
    right = by_chance = 0.0
    for token in found.keys() & holders.keys():
        belongs = bits[holders[token]].mean(axis=0) >= _NEARLY_ALWAYS
        right += belongs[found[token]].sum()
        by_chance += belongs.mean() * len(found[token])
    positions = sum(map(len, found.values()))
    return Outcome(
        attack.name,
        success=float(right / max(1, positions)),
        chance=float(by_chance / max(1, positions)),
        records=file.count,
        setting=f"{similar.count:,} other people like them",
        details={"tokens": len(found), "positions": positions},
        scored=positions,
    )

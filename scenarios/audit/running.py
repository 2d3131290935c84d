"""Running one attack by its name, or all that apply to a schema."""

from collections.abc import Collection, Mapping
from typing import Any, get_type_hints

import msgspec
import numpy as np

from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.scenarios.attacks.base import Attack, attack_named, known_attacks
from nearlink.scenarios.attacks.methods.graphs import ClkGraph, ListGraph, agreement, likenesses
from nearlink.scenarios.attacks.methods.inverses import undone
from nearlink.scenarios.attacks.view import Knowledge
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab, NotTriedError, Outcome, Trial
from nearlink.scenarios.audit.results import Audit, trial_of
from nearlink.scenarios.audit.subjects import Generated

DEFAULT_RECORDS, MOST_RECORDS = 3000, 200_000
_COUNTING_FACTOR, _MOST_COUNTED_BITS = 10, 100_000_000
_LIST_FACTOR = 4
_CHECKED = 1000
_STANDARD_ERRORS = 5


def try_attack(lab: Lab, name: str, records: int, **setup: Any) -> Outcome:
    """`setup` changes what the attacker is given, from the attack's own defaults."""
    attack = attack_named(name)
    if lab.protocol not in attack.protocols:
        raise NotTriedError(
            f"It needs what the linkage unit holds under the {' or '.join(attack.protocols)} "
            f"protocol, and does not get under the {lab.protocol} protocol."
        )
    if attack.only_for and not suits(attack, lab):
        raise NotTriedError(f"It is only for a known schema with {attack.only_for.words}.")
    trial = trial_of(name)
    return trial.run(lab, attack, records, **_checked(name, trial, {**attack.setup, **setup}))


def suits(attack: Attack, lab: Lab) -> bool:
    return not attack.only_for or (lab.schema_known and attack.only_for.suits(lab.schema))


def _checked(name: str, trial: Trial, setup: Mapping[str, Any]) -> dict[str, Any]:
    types, checked = get_type_hints(trial.run), {}
    for key, value in setup.items():
        if key not in trial.takes:
            raise InputError(
                f"The attack {name!r} cannot be given {key!r}. It takes "
                f"{', '.join(trial.takes) or 'nothing'}."
            )
        try:
            plain = value.item() if isinstance(value, np.generic) else value
            checked[key] = msgspec.convert(plain, types.get(key, Any))
        except msgspec.ValidationError as error:
            raise InputError(f"`{key}` cannot be {value!r}: {error}.") from None
    return checked


def check_records(records: int) -> None:
    if not FEWEST_RECORDS <= records <= MOST_RECORDS:
        raise InputError(f"An attack takes {FEWEST_RECORDS} to {MOST_RECORDS:,} records.")


def chosen_attacks(only: Collection[str] | None, protocol: str = "clk") -> list[Attack]:
    """Those named. Or else all, from the least that the attacker is given to the most."""
    if only:
        return [attack_named(name) for name in dict.fromkeys(only)]
    relevant = [one for one in known_attacks().values() if {"clk", protocol} & set(one.protocols)]

    def order(one: Attack) -> tuple[object, ...]:
        trial = trial_of(one.name)
        return not trial.counts, not trial.names, one.keys, one.setup.get("pairs", 0), one.name

    return sorted(relevant, key=order)


def run_audit(
    lab: Lab,
    records: int = DEFAULT_RECORDS,
    progress: Progress = silent,
    *,
    only: Collection[str] | None = None,
    variants: bool = True,
    origin: str = "a schema",
) -> Audit:
    check_records(records)
    usable = None if isinstance(lab.subjects, Generated) else lab.subjects.count
    audit = Audit(
        lab.schema, origin, lab.seed, lab.protocol, records, usable, lab.schema_known, doubts(lab)
    )
    attacks = [one for one in chosen_attacks(only, lab.protocol) if only or suits(one, lab)]
    runs: list[tuple[Attack, Mapping[str, Any]]] = [(one, {}) for one in attacks]
    runs += [(one, variant) for one in attacks for variant in one.variants if variants]
    for done, (attack, variant) in enumerate(runs):
        progress("Attacking", done, len(runs))
        if attack.name in audit.not_tried:
            continue
        try:
            outcome = try_attack(lab, attack.name, **_sized(lab, attack, records, variant))
            (audit.variants if variant else audit.attacks).append(outcome)
        except NotTriedError as reason:
            if not variant:
                audit.not_tried[attack.name] = str(reason)
    progress("Attacking", len(runs), len(runs))
    return audit


def _sized(lab: Lab, attack: Attack, records: int, variant: Mapping[str, Any]) -> dict[str, Any]:
    """An attack's set-up, cut to suit this audit's size and people."""
    setup = {**attack.setup, **variant, "records": records}
    if trial_of(attack.name).counts:
        most = _MOST_COUNTED_BITS // lab.schema.output_length
        setup["records"] = min(_COUNTING_FACTOR * records, most)
    if setup.get("listed"):
        setup["listed"] = max(records, min(setup["listed"], _LIST_FACTOR * records))
    if not isinstance(lab.subjects, Generated):
        setup.pop("typos", None)
    return setup


def doubts(lab: Lab) -> tuple[str, ...]:
    """CLKs in another order would be scored wrong, and so look private. No attack hears of this."""
    if lab.makes_clks or lab.encoder or lab.subjects.count < FEWEST_RECORDS:
        return ()
    rows = lab.draw(_CHECKED).rows
    view, count = undone(lab.view(rows)), rows.records.count
    clks, pairs = ClkGraph(view), np.arange(count).repeat(2).reshape(-1, 2)
    luck = (2 / count / (count - 1)) ** 0.5
    for likeness in likenesses(view, Knowledge(rows.records)):
        if agreement(clks, ListGraph(likeness), pairs) > _STANDARD_ERRORS * luck:
            return ()
    return (
        "Rows that are alike do not have alike CLKs. Either the encoding hides that well, or the "
        "CLKs are not of these rows in this order, and then the figures here mean nothing.",
    )

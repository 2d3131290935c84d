"""The runs that a sweep is made of."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from nearlink.core.errors import InputError
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.results import trial_of
from nearlink.scenarios.audit.running import check_records, chosen_attacks

LINKAGE = "linkage"
"""In place of an attack's name, for the run that measures F1."""
_MOST_RUNS = 100_000


@dataclass(frozen=True)
class Run:
    encoding: str
    """What to call the lab's schema."""
    lab: Lab
    attack: str
    records: int
    given: Mapping[str, Any] = field(default_factory=dict)
    """Changes to what the attacker is given."""


def grid(
    labs: Mapping[str, Lab],
    attacks: Collection[str] | None,
    records: Sequence[int],
    seeds: Sequence[int],
    given: Mapping[str, Iterable[Any]] | None = None,
    *,
    quality: bool = False,
) -> list[Run]:
    """Every combination. Each of `given` varies only the attacks whose trial takes it."""
    choices = {key: list(values) for key, values in (given or {}).items()}
    if not (labs and records and seeds and all(choices.values())) or min(seeds[0], seeds[-1]) < 0:
        raise InputError("A sweep needs a schema, a size and a seed, and no seed below 0.")
    for size in records:
        check_records(size)
    protocol = next(iter(labs.values())).protocol
    names = [] if attacks == [] else [one.name for one in chosen_attacks(attacks, protocol)]
    if not (names or quality):
        raise InputError("A sweep needs an attack, or `quality`.")
    taken = {key for name in names for key in trial_of(name).takes}
    if unknown := sorted(choices.keys() - taken):
        raise InputError(
            f"None of these attacks is given {unknown[0]!r}. They take "
            f"{', '.join(sorted(taken)) or 'nothing'}."
        )
    cases: list[tuple[str, dict[str, Any]]] = [(LINKAGE, {})] * quality
    for name in names:
        keys = [key for key in choices if key in trial_of(name).takes]
        combinations = product(*(choices[key] for key in keys))
        cases += [(name, dict(zip(keys, values, strict=True))) for values in combinations]
    if len(labs) * len(cases) * len(records) * len(seeds) > _MOST_RUNS:
        raise InputError(f"A sweep has at most {_MOST_RUNS:,} runs. Split it.")
    # Runs on the same people are neighbours, so that those people are generated once.
    return [
        Run(encoding, replace(lab, seed=seed), name, size, setup)
        for seed, size in product(dict.fromkeys(seeds), dict.fromkeys(records))
        for (name, setup), (encoding, lab) in product(cases, labs.items())
    ]

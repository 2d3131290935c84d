"""An audit's outcomes, grouped by what is learnt about a person, and the worst first."""

from dataclasses import dataclass

from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.lab import Outcome
from nearlink.scenarios.audit.results import Audit, beats_guessing, trial_of

_TOPICS = {
    "sealed-places": "places",
    "sealed-homes": "homes",
    "sealed-overlap": "matches",
    "sealed-last-row": "matches",
    "sealed-presence": "presence",
}
_GRAVEST_FIRST = ("names", "presence", "values", "matches", "places", "homes", "tokens")
AVOIDABLE = ("keys", "membership")
"""These need a custodian's help, or a plan that is not the default."""
_ABOUT_EQUAL = 0.02


@dataclass(frozen=True)
class Leak:
    topic: str
    outcomes: list[Outcome]
    """Those that beat guessing."""

    @property
    def _leading(self) -> list[Outcome]:
        most = max(one.success for one in self.outcomes)
        return [one for one in self.outcomes if one.success >= most - _ABOUT_EQUAL]

    @property
    def easiest(self) -> Outcome:
        """Of the most successful, the one that needs least. It stands for the leak."""
        return min(self._leading, key=lambda one: (_known_pairs(one), -one.success))

    @property
    def best_informed(self) -> Outcome:
        """Of the same, the one that is given most, and so is likely to outlast a remedy."""
        return max(self._leading, key=lambda one: (_known_pairs(one), one.success))


def _known_pairs(outcome: Outcome) -> float:
    return outcome.details.get("pairs", 0)


def topic_of(name: str) -> str:
    """What an attack is after, under either protocol."""
    attack = attack_named(name)
    if attack.keys:
        return "keys"
    return "names" if trial_of(name).names else _TOPICS.get(attack.trial, attack.trial)


def by_topic(audit: Audit) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in audit.outcomes:
        groups.setdefault(topic_of(outcome.name), []).append(outcome)
    order = [*_GRAVEST_FIRST, *sorted(groups.keys() - {*_GRAVEST_FIRST, *AVOIDABLE}), *AVOIDABLE]
    return {topic: groups[topic] for topic in order if topic in groups}


def leaks_of(audit: Audit) -> list[Leak]:
    groups = by_topic(audit).items()
    leaks = (Leak(topic, list(filter(beats_guessing, outcomes))) for topic, outcomes in groups)
    return [leak for leak in leaks if leak.outcomes]

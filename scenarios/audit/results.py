"""An audit's plain results, and how to read an outcome."""

from dataclasses import dataclass, field

from nearlink.core.base.registry import load_folder
from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import PRESETS
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.lab import TRIALS, Outcome, Trial

LOWER_BOUND = (
    "These are lower bounds. An attack that fails shows only that the encoding was not broken by "
    "it at this size, and larger files of CLKs leak more."
)


@dataclass(frozen=True)
class Audit:
    """Counts, shares and settings. Nothing here comes from a record."""

    schema: Schema
    origin: str
    """Where the schema came from, such as "the standard preset"."""
    seed: int
    protocol: str
    records: int
    """How many were asked for. Each outcome says how many it had."""
    usable: int | None
    """People in the custodian's own file. None for generated people."""
    schema_known: bool = True
    """If not, the CLKs are another tool's, and `schema` is only a stand-in of their length."""
    cautions: tuple[str, ...] = ()
    """Reasons to doubt the figures."""
    attacks: list[Outcome] = field(default_factory=list)
    variants: list[Outcome] = field(default_factory=list)
    """Some of the same attacks, in other circumstances."""
    not_tried: dict[str, str] = field(default_factory=dict)

    @property
    def outcomes(self) -> list[Outcome]:
        return self.attacks + self.variants

    @property
    def preset(self) -> str | None:
        return next((name for name in PRESETS if self.origin == preset_origin(name)), None)


def preset_origin(name: str) -> str:
    return f"the {name} preset"


def trial_of(attack: str) -> Trial:
    name = attack_named(attack).trial
    if name not in TRIALS:
        load_folder("nearlink.scenarios.audit.trials")
    if name not in TRIALS:
        raise InputError(
            f"The attack {attack!r} asks for the trial {name!r}. Choose from {', '.join(TRIALS)}."
        )
    return TRIALS[name]


def names_without_keys(outcome: Outcome) -> bool:
    return trial_of(outcome.name).names and not attack_named(outcome.name).keys


def share(value: float) -> str:
    return f"{value:.2%}" if 0 < value < 0.1 else f"{value:.1%}"


def beats_guessing(outcome: Outcome) -> bool:
    """By a point, and by three standard errors of guessing on as many as were scored."""
    luck: float = 3 * (outcome.chance * (1 - outcome.chance) / max(1, outcome.scored)) ** 0.5
    return outcome.success > outcome.chance + max(0.01, luck)


def sentence(outcome: Outcome) -> str:
    who, details = attack_named(outcome.name).who, outcome.details
    learns = trial_of(outcome.name).learns.format(share(outcome.success))
    if "precision" in details:
        learns += f" (precision {share(details['precision'])}, recall {share(details['recall'])})"
    if "tokens" in details:
        learns += f" ({details['tokens']} tokens)"
    return f"{who}, with {outcome.setting}, {learns}. Guessing gets {share(outcome.chance)}."

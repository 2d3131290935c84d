"""What a trial is: it sets an attack up, keeps the truth from it, and scores its guesses."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import TypeVar

from nearlink.core.base.registry import Registry
from nearlink.scenarios.audit.lab import Outcome

Function = TypeVar("Function", bound=Callable[..., Outcome])


@dataclass(frozen=True)
class Trial:
    run: Callable[..., Outcome]
    """Takes a `Lab`, an `Attack`, a number of records, and the attack's `setup`."""
    learns: str
    """What success means, with a place for the share."""
    names: bool
    """Whether success is the share of people re-identified."""
    counts: bool
    """Counting is cheap and needs many records, so an audit gives it more."""

    @property
    def takes(self) -> list[str]:
        """What a set-up may name."""
        return list(signature(self.run).parameters)[3:]


TRIALS: Registry[Trial] = Registry("trial")


def trial(
    name: str, learns: str, *, names: bool = False, counts: bool = False
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        TRIALS.add(name, Trial(function, learns, names, counts), function.__module__)
        return function

    return register

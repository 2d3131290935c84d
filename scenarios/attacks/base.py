"""What an attack is. Defining one with `@attack` registers it, for audits and sweeps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from nearlink.core.base.registry import Registry, load_folder
from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema

Function = TypeVar("Function", bound=Callable[..., Any])
_FOLDER = __name__.rpartition(".")[0]


@dataclass(frozen=True)
class Aim:
    words: str
    suits: Callable[[Schema], bool]


@dataclass(frozen=True)
class Attack:
    name: str
    run: Callable[..., Any]
    title: str
    words: str
    """How it works, for reports."""
    who: str
    trial: str
    """The lab's trial that sets it up and scores it."""
    setup: Mapping[str, Any]
    """What the attacker is given, as that trial's arguments."""
    variants: Sequence[Mapping[str, Any]]
    """Other circumstances in which an audit repeats it."""
    keys: bool
    """Whether it is handed the run's keys, as `derive`."""
    protocols: Sequence[str]
    """Those under which the attacker holds what it needs."""
    only_for: Aim | None
    """The defences that it is made for. An audit of another schema leaves it out."""


_ATTACKS: Registry[Attack] = Registry("attack")


def attack(
    *,
    name: str | None = None,
    title: str | None = None,
    words: str | None = None,
    who: str = "The linkage unit",
    trial: str = "names",
    variants: Sequence[Mapping[str, Any]] = (),
    keys: bool = False,
    protocols: Sequence[str] = ("clk",),
    only_for: Aim | None = None,
    **setup: Any,
) -> Callable[[Function], Function]:
    """Register a function. `name` defaults to its own, and `words` to its docstring."""

    def register(function: Function) -> Function:
        if not function.__module__.startswith(_FOLDER):
            load_folder(_FOLDER)  # Ours come first, so that a clash of names blames the newcomer.
        tag = name or function.__name__.replace("_", "-")
        text = words or " ".join((function.__doc__ or "").split())
        entry = Attack(
            tag,
            function,
            title or tag,
            text,
            who,
            trial,
            setup,
            variants,
            keys,
            protocols,
            only_for,
        )
        _ATTACKS.add(tag, entry, function.__module__)
        return function

    return register


def known_attacks() -> Mapping[str, Attack]:
    load_folder(_FOLDER)
    return _ATTACKS


def attack_named(name: str) -> Attack:
    if name not in (known := known_attacks()):
        raise InputError(
            f"There is no attack {name!r}. Choose from {', '.join(sorted(known))}. "
            "--plugin FILE adds others."
        )
    return known[name]

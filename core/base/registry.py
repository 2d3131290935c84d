"""The one door for plug-ins, ours and other people's: defining one registers it by name."""

import importlib
import pkgutil
from collections.abc import Collection
from typing import Any, TypeVar

import msgspec

from nearlink.core.errors import InputError

Entry = TypeVar("Entry")


class Registry(dict[str, Entry]):
    def __init__(self, what: str) -> None:
        super().__init__()
        self._what = what
        self._homes: dict[str, str] = {}

    def add(self, name: str, entry: Entry, module: str) -> None:
        """A module may define its own name again, as a notebook does when a cell is rerun."""
        if (home := self._homes.setdefault(name, module)) != module:
            raise InputError(
                f"{module} defines the {self._what} {name!r}, which {home} has already. "
                "Give it another name."
            )
        self[name] = entry


class RegisteredByTag(msgspec.StructMeta):
    """Puts each subclass that has a `tag` in its base's `registry`, and fills in its words."""

    def __new__(
        cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **config: Any
    ) -> Any:
        made: Any = super().__new__(cls, name, bases, namespace, **config)
        if tag := config.get("tag"):
            made.title = namespace.get("title", tag)
            made.words = namespace.get("words", " ".join(namespace.get("__doc__", "").split()))
            made.registry.add(tag, made, made.__module__)
        return made


def load_folder(package: str, without: Collection[str] = ()) -> None:
    """Import a package's modules, so that shipping a plug-in takes one new file."""
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if module.name not in without:
            importlib.import_module(f"{package}.{module.name}")

"""`--plugin FILE`, which every command takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from nearlink.parties.plugins import load_installed_plugins, load_plugin

_PluginOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Python that defines a defence, attack or kind of field."),
]


def with_plugins(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def loading_first(plugin: list[Path] | None, **options: Any) -> None:
        load_installed_plugins()
        for file in plugin or ():
            load_plugin(file)
        command(**options)

    signature = inspect.signature(command)
    flag = inspect.Parameter(
        "plugin", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_PluginOption
    )
    parameters = [*signature.parameters.values(), flag]
    vars(loading_first)["__signature__"] = signature.replace(parameters=parameters)
    loading_first.__annotations__ = command.__annotations__ | {"plugin": _PluginOption}
    return loading_first

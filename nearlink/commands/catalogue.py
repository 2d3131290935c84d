"""Finding scenario scripts: those that ship with nearlink, and a user's own."""

import ast
import runpy
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from nearlink.core.errors import InputError
from nearlink.scenarios import measurements, scripts


def _scripts_in(package: ModuleType) -> dict[str, Path]:
    paths = sorted(Path(package.__path__[0]).glob("[a-z]*.py"))
    return {path.stem.replace("_", "-"): path for path in paths}


def gallery() -> dict[str, Path]:
    return _scripts_in(scripts)


def tools() -> dict[str, Path]:
    return _scripts_in(measurements)


def bundled() -> dict[str, Path]:
    return gallery() | tools()


def script_path(name: str) -> Path:
    if name.endswith(".py"):
        return Path(name)
    if name not in bundled():
        raise InputError(
            f"There is no scenario {name!r}. Choose from {', '.join(bundled())}, "
            "or give the path of a .py script."
        )
    return bundled()[name]


def description(path: Path) -> str:
    """A script's docstring, read without running it."""
    return ast.get_docstring(ast.parse(path.read_bytes(), path)) or ""


def load_run(path: Path) -> Callable[..., object]:
    run: Callable[..., object] | None = runpy.run_path(str(path)).get("run")
    if not callable(run):
        raise InputError(f"{path} has no function `run(out: Path, seed: int = 1)`. Add one.")
    return run

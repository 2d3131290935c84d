"""Finding scenario scripts: those that ship with nearlink, and a user's own."""

import ast
import runpy
from collections.abc import Callable
from pathlib import Path

from nearlink.core.errors import InputError
from nearlink.scenarios import scripts

_SCRIPTS = Path(scripts.__file__).parent
TOOLS = ("address-distance", "auto-threshold", "benchmark", "calibration", "scale")
"""Our own measurements, which use internal names. The others are the gallery, and may not."""


def bundled() -> dict[str, Path]:
    return {path.stem.replace("_", "-"): path for path in sorted(_SCRIPTS.glob("[a-z]*.py"))}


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

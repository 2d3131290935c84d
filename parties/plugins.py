"""Loading other people's defences, attacks and kinds of field.

Only the user's own command or script, or an installed package, loads code. A plan never does.
"""

import hashlib
import os
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from nearlink.core.errors import InputError

ENTRY_POINTS = "nearlink.plugins"
loaded_files: list[Path] = []
"""For handing on to the processes that this one starts."""
_installed_loaded = False


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Run a Python file once, which registers what it defines."""
    path = Path(file).resolve()
    if path in loaded_files:
        return
    name = f"{path.stem}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"
    spec = spec_from_file_location(name, path)
    if not path.is_file() or not spec or not spec.loader:
        raise InputError(f"The plug-in {file} is not a .py file. Check the path.")
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise _failure(str(file), error) from error
    loaded_files.append(path)


def load_installed_plugins() -> None:
    global _installed_loaded
    if _installed_loaded:
        return
    _installed_loaded = True  # First, because a plug-in imports nearlink in its turn.
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        try:
            entry.load()
        except Exception as error:
            raise _failure(entry.value, error) from error


def _failure(plugin: str, error: Exception) -> InputError:
    return InputError(
        f"The plug-in {plugin} failed to load ({type(error).__name__}: {error}). "
        "Mend it, or remove it."
    )

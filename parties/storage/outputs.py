"""Checks on an output's path, made before the work starts."""

from collections.abc import Iterable
from pathlib import Path

from nearlink.core.errors import InputError


def check_output(out: Path, inputs: Iterable[Path | None]) -> None:
    if out.is_dir():
        raise InputError(f"The output {out} is a folder. Name a file in it.")
    for path in filter(None, inputs):
        linked = out.exists() and path.exists() and out.samefile(path)
        if linked or out.resolve() == path.resolve():
            raise InputError(f"The output {out} would overwrite {path}. Choose another name.")

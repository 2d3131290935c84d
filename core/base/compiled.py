"""One way to compile a hot loop."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile for this CPU on first use, release the GIL, and cache the machine code."""
    try:
        dispatcher = numba.njit(function, nogil=True, cache=True, error_model="numpy")
    except RuntimeError:
        # Neither the install nor the user's cache folder can be written.
        dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    return cast(Callable[Arguments, Result], dispatcher)


def inlined(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A small helper that the compiler builds into its callers. It cannot allocate, and so
    need not count references to its arrays, which would slow an inner loop.
    """
    dispatcher = numba.njit(function, forceinline=True, error_model="numpy", _nrt=False)
    return cast(Callable[Arguments, Result], dispatcher)

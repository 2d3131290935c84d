"""One way to compile a hot loop."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def load_runtime() -> None:
    """All that cached machine code needs."""
    rtsys.initialize(cpu_target.target_context)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own loads the whole compiler first, which takes longer than a small run does."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        load_runtime()
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile for this CPU on first use, release the GIL, and cache the machine code."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # Neither the install nor the user's cache folder can be written.
        dispatcher._cache = _QuickCache(function)
    return cast(Callable[Arguments, Result], dispatcher)


def inlined(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A small helper that the compiler builds into its callers. It cannot allocate, and so
    need not count references to its arrays, which would slow an inner loop.
    """
    dispatcher = numba.njit(function, forceinline=True, error_model="numpy", _nrt=False)
    return cast(Callable[Arguments, Result], dispatcher)

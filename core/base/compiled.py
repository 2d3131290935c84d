"""One way to compile a hot loop.

numba has no public way to say what its cache depends on, so this uses private names, and
pyproject.toml bounds its version.
"""

import hashlib
import inspect
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_CHECKSUM_BYTES = 32


def load_runtime() -> None:
    """All that cached machine code needs."""
    rtsys.initialize(cpu_target.target_context)


def _names_in(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _ingredients(value: Any, package: str, seen: set[int]) -> Iterator[bytes]:
    """What the compiler builds in: the package's sources that it reaches, and its constants."""
    if isinstance(value, np.ndarray | np.generic):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, int | float | str | bytes):
        yield repr(value).encode()
    elif isinstance(value, tuple):
        for each in value:
            yield from _ingredients(each, package, seen)
    elif callable(value) and id(value := inspect.unwrap(value)) not in seen:
        seen.add(id(value))
        if (getattr(value, "__module__", None) or "").partition(".")[0] != package:
            yield getattr(value, "__name__", "").encode()
        elif inspect.isclass(value) or inspect.isfunction(value):
            yield Path(inspect.getfile(value)).read_bytes()
            if inspect.isfunction(value):
                yield from _ingredients(_reached_by(value), package, seen)


def _reached_by(function: Any) -> tuple[Any, ...]:
    names = _names_in(function.__code__)
    values = [function.__globals__.get(name) for name in names]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    for module in filter(inspect.ismodule, values):  # Grows, as in `package.module.name`.
        if module.__name__.partition(".")[0] == function.__module__.partition(".")[0]:
            values += [
                each for each in map(vars(module).get, names) if not any(each is v for v in values)
            ]
    return (*values, function.__defaults__, *function.__annotations__.values())


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


class _Cache(FunctionCache):  # type: ignore[misc]
    """One checked file for each signature and CPU, named after all that went into it.

    numba's own notices a change only in the function's file, trusts a file that was cut short,
    and loads the whole compiler first, which takes longer than a small run does.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        load_runtime()
        try:
            stored = self._file(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        return self._impl.rebuild(context, serialize.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._impl.check_cachable(result):
            return
        payload = serialize.dumps(self._impl.reduce(result))
        file = self._file(signature, result.codegen)
        draft = file.with_suffix(f".{secrets.token_hex(4)}.part")
        with suppress(OSError):  # A full disk costs only the time to compile again.
            for old in file.parent.glob(f"{self._stem}.*"):
                if self._sources not in old.name:
                    old.unlink(missing_ok=True)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(file)

    @property
    def _stem(self) -> str:
        module = self._py_func.__module__.rpartition(".")[2]
        return f"{module}.{self._py_func.__name__}.{sys.implementation.cache_tag}"

    @cached_property
    def _sources(self) -> str:
        """Taken on first use, when the helpers further down the module have been defined."""
        package = self._py_func.__module__.partition(".")[0]
        parts = _ingredients(self._py_func, package, set())
        return _digest(numba.__version__.encode(), Path(__file__).read_bytes(), *parts)

    def _file(self, signature: Any, codegen: Any) -> Path:
        variant = _digest(repr((signature, codegen.magic_tuple())).encode())
        return Path(self.cache_path, f"{self._stem}.{self._sources}.{variant}.nbc")


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile for this CPU on first use, release the GIL, and cache the machine code."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # Neither the install nor the user's cache folder can be written.
        dispatcher._cache = _Cache(function)
    return cast(Callable[Arguments, Result], dispatcher)


def inlined(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A small helper that the compiler builds into its callers. It cannot allocate, and so
    need not count references to its arrays, which would slow an inner loop.
    """
    dispatcher = numba.njit(function, forceinline=True, error_model="numpy", _nrt=False)
    return cast(Callable[Arguments, Result], dispatcher)

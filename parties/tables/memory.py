"""Refusing a table that will not fit. Polars aborts the process when memory runs out."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

from nearlink.core.errors import InputError

# The address space that reading and cleaning take, of which about half is resident. Rounded up from
# the peaks of `nearlink check` on 200,000 to 4 million rows of 3 and 11 columns, on Linux.
_BYTES_TO_START = 700 * 2**20
_BYTES_A_ROW = 220
_BYTES_A_USED_CELL = 70
_BYTES_AN_UNUSED_CELL = 40
_COPIES_OF_TEXT = 4
_RESIDENT_SHARE = 0.5
_LEAST_ROOM = 64 * 2**20


class Budget:
    """The memory that was free when a table was opened."""

    def __init__(self, name: str) -> None:
        self._name, self.free = name, max(_room(), _LEAST_ROOM)

    def require(self, rows: int = 0, used: int = 0, unused: int = 0, text_bytes: int = 0) -> None:
        """`used` and `unused` count the columns that are held."""
        a_row = _BYTES_A_ROW + used * _BYTES_A_USED_CELL + unused * _BYTES_AN_UNUSED_CELL
        if rows * a_row + text_bytes * _COPIES_OF_TEXT > self.free:
            sizes = [f"{rows:,} rows"] * bool(rows)
            sizes += [f"{text_bytes / 1e6:,.0f} MB of text or more"] * bool(text_bytes)
            raise InputError(
                f"{self._name} is past the limit of the memory here, with {' and '.join(sizes)}. "
                "Export only what is to be linked, or use a larger machine."
            )


def spare_address_space() -> None:
    """Call before importing Arrow, whose own allocator reserves a gigabyte that it may not use."""
    if _address_cap() < math.inf:
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _room() -> float:
    rooms = [_address_cap() - address_space() - _BYTES_TO_START]
    if sys.platform != "win32":
        rooms.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / _RESIDENT_SHARE)
    with suppress(OSError, ValueError):  # A container's share. It reads "max" if there is none.
        rooms.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) / _RESIDENT_SHARE)
    return min(rooms)


def _address_cap() -> float:
    if sys.platform == "win32":
        return math.inf
    import resource

    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    return math.inf if cap == resource.RLIM_INFINITY else cap


def address_space() -> int:
    """What this process has mapped, where the system says."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    return 0


def limit_memory(budget: int) -> None:
    """For a process that does nothing but unpack a file."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the records.
        if mapped := address_space():
            with suppress(ValueError):  # The user's own limit is lower.
                resource.setrlimit(resource.RLIMIT_AS, (mapped + budget,) * 2)

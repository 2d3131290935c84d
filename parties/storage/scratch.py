"""A private temporary folder for keys and records, which does not outlast its use."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from nearlink.parties.termination import tidy_termination, uninterrupted

_PREFIX, _LOCK, _WORK = "nearlink-scratch-", "owner.lock", "work"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Removed at the end, also on SIGTERM or SIGHUP. After SIGKILL, the next call removes it."""
    with tidy_termination(), ExitStack() as stack:
        remove_abandoned()
        with uninterrupted():
            holder = Path(tempfile.mkdtemp(prefix=_PREFIX))
            lock = FileLock(holder / _LOCK)
            stack.callback(_remove, holder, lock)
            lock.acquire()
            # Made under the lock, so if it is there and the lock is free, its owner is dead.
            (holder / _WORK).mkdir(0o700)
        yield holder / _WORK


def remove_abandoned() -> None:
    """Remove this user's scratch folders whose processes have died."""
    for holder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # A lock that is held raises one too.
            if _is_own(holder) and (holder / _WORK).exists() and (holder / _LOCK).exists():
                lock = FileLock(holder / _LOCK)
                lock.acquire(blocking=False)
                _remove(holder, lock)


def _is_own(holder: Path) -> bool:
    status = holder.lstat()
    return stat.S_ISDIR(status.st_mode) and (os.name == "nt" or status.st_uid == os.geteuid())


def _remove(holder: Path, lock: BaseFileLock) -> None:
    with uninterrupted():
        # The lock's file goes last, so that a removal which is cut short is taken up again.
        shutil.rmtree(holder / _WORK, ignore_errors=True)
        lock.release()
        if not (holder / _WORK).exists():
            shutil.rmtree(holder, ignore_errors=True)

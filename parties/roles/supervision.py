"""How a party behaves when the simulator started it: it reports progress, and dies with it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from nearlink.core.base.progress import Progress
from nearlink.parties.console import progress_display

SUPERVISED = "NEARLINK_SUPERVISED"
LISTENING = "Listening on "
_PROGRESS = "progress"


def is_supervised() -> bool:
    return SUPERVISED in os.environ


def die_with_supervisor() -> None:
    """The supervisor holds our standard input open, and even SIGKILL closes it."""

    def watch() -> None:
        while os.read(0, 1):
            pass
        os._exit(1)

    if is_supervised():
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def party_progress() -> Iterator[Progress]:
    if is_supervised():
        yield _write_progress
    else:
        with progress_display() as progress:
            yield progress


def parse_progress(line: str) -> tuple[str, int, int] | None:
    match line.rstrip("\n").split("\t"):
        case [mark, step, done, total] if mark == _PROGRESS:
            return step, int(done), int(total)
    return None


def _write_progress(step: str, done: int, total: int) -> None:
    os.write(2, f"{_PROGRESS}\t{step}\t{done:.0f}\t{total:.0f}\n".encode())

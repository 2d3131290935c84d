"""What every command shares: messages, progress, and errors without tracebacks."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from nearlink.core.base.progress import Progress
from nearlink.core.errors import InputError, NearlinkError, RunError

if TYPE_CHECKING:
    from rich.progress import TaskID

_SECONDS_BETWEEN_LINES = 5.0
# Controls but for newline and tab, marks that reorder a line, and a file name's undecodable bytes.
_NOT_TEXT = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WRONG_PATH = (
    FileNotFoundError,
    FileExistsError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)


def as_text(message: str) -> str:
    """A terminal would obey an escape in a file's name or a header, so it is spelt out."""
    return _NOT_TEXT.sub(lambda found: ascii(found[0])[1:-1], message)


def say(message: str) -> None:
    """A result, on standard output."""
    print(as_text(message), flush=True)


def note(message: str) -> None:
    """A status line or warning, on standard error."""
    print(as_text(message), file=sys.stderr, flush=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Bars on a terminal, and an occasional line in a log."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars

    tasks: dict[str, TaskID] = {}
    with Bars(console=Console(stderr=True), transient=True) as bars:

        def update(step: str, done: int, total: int) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(escape(as_text(step)))
            bars.update(tasks[step], completed=done, total=total, visible=done < total)

        yield update


def _progress_lines() -> Progress:
    last_line = time.monotonic()

    def update(step: str, done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            note(f"{step}: {done / max(total, 1):.0%}")

    return update


def new_app(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run_app(app: typer.Typer) -> None:
    """Run a command line, turning each expected failure into a line and an exit status."""
    failure: NearlinkError
    try:
        app(prog_name="nearlink")
        return
    except NearlinkError as error:
        failure = error
    except _WRONG_PATH as error:
        path = error.filename2 or error.filename
        failure = InputError(f"{path}: {error.strerror}. Check the path.")
    except OSError as error:
        failure = RunError(f"{error.strerror or error}. Mend that, then run the command again.")
    except MemoryError:
        failure = RunError("Out of memory. Use fewer records or a larger machine.")
    note(f"error: {failure}")
    sys.exit(failure.exit_status)

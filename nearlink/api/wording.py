"""Messages in a script's own terms: its tables and arguments, not scratch files and flags."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from string import ascii_lowercase

from nearlink.core.errors import InputError

_FRAME_FILE = r"/nearlink-scratch-\S*/frame-(\d+)\.parquet"
_VALUE = r"[^\s,]*[^\s,.]"
_COLUMN = re.compile(
    rf"--column[ =](?:'(?:([a-z]):)?(\w+)=([^']*)'|(?:([a-z]):)?(\w+)=({_VALUE})?)"
)
_CODES = re.compile(r"--codes[ =](\w+):(\w+=\w+(?:,\w+=\w+)*)")
_READING = re.compile(
    r"--(date-format|encoding|sheet|gazetteer|age-on)"
    rf"(?:[ =](?!(?:one|a|with|to|names|gives)\b)({_VALUE}))?"
)
_ARGUMENT = re.compile(
    r"--(schema|preset|previous|by|threshold|decisions|withdraw|protocol|release)\b"
)


def in_python_words(message: str) -> str:
    named, frames = re.subn(re.escape(tempfile.gettempdir()) + _FRAME_FILE, _frame, message)
    if (frames or "The data frame" in message) and re.search(r"\brows? \d", message):
        named += " Rows are counted from 1."
    named = _COLUMN.sub(_column, named)
    named = _CODES.sub(_codes, named)
    named = _READING.sub(_reading, named)
    named = re.sub(
        r"--(column|codes)\b", lambda found: f"ReadOptions.{found[1].rstrip('s')}s", named
    )
    return _ARGUMENT.sub(r"`\1`", named).replace("--dedupe", "dedupe=True")


@contextmanager
def python_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(in_python_words(str(error))) from None


def _frame(found: re.Match[str]) -> str:
    return f"table {ascii_lowercase[int(found[1]) - 1]}"


def _column(found: re.Match[str]) -> str:
    letter, field, header = found.groups()[:3] if found[2] else found.groups()[3:]
    whose = f" for table {letter}" if letter else ""
    return f"ReadOptions(columns={ {field: header or ''} }){whose}"


def _codes(found: re.Match[str]) -> str:
    meanings = dict(pair.partition("=")[::2] for pair in found[2].split(","))
    return f"ReadOptions(codes={ {found[1]: meanings} })"


def _reading(found: re.Match[str]) -> str:
    name = found[1].replace("-", "_")
    return f"ReadOptions({name}={found[2]!r})" if found[2] else f"ReadOptions.{name}"

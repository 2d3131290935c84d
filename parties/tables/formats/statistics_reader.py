"""A program that parses a SAS, Stata or SPSS file, since the library crashes on some damage.

Each request on standard input and each answer on standard output is eight bytes of size, and then
MessagePack. A request is a format, the file's bytes or null for the last ones, and options.
"""

import io
import sys
from typing import IO, Any

import msgspec

from nearlink.parties.tables.memory import limit_memory

_SIZE_BYTES = 8


class Parsed(msgspec.Struct):
    error: str | None = None
    rows: int | None = None
    """As the file claims, if its format does."""
    types: dict[str, str] = {}
    formats: dict[str, str | None] = {}
    labels: dict[str, list[tuple[Any, str]]] = {}
    """By column, or in a catalogue by format."""
    columns: dict[str, list[Any]] = {}


def send(sink: IO[bytes], message: object) -> None:
    payload = msgspec.msgpack.encode(message)
    sink.writelines([len(payload).to_bytes(_SIZE_BYTES), payload])
    sink.flush()


def receive(source: IO[bytes]) -> bytes:
    return source.read(int.from_bytes(source.read(_SIZE_BYTES)))


def main() -> None:
    import pyreadstat

    limit_memory(int(sys.argv[1]))
    contents: dict[str, bytes] = {}
    while request := receive(sys.stdin.buffer):
        kind, content, options = msgspec.msgpack.decode(request)
        file = io.BytesIO(contents.setdefault(kind, content))
        try:
            columns, about = getattr(pyreadstat, f"read_{kind}")(
                file, output_format="dict", **options
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
            send(sys.stdout.buffer, Parsed(str(error)))
            continue
        labels = about.value_labels if kind == "sas7bcat" else about.variable_value_labels
        parsed = Parsed(
            rows=about.number_rows,
            types=about.readstat_variable_types,
            formats=about.original_variable_types,
            labels={name: list(own.items()) for name, own in labels.items()},
            columns={name: list(values) for name, values in columns.items()},
        )
        send(sys.stdout.buffer, parsed)


if __name__ == "__main__":
    main()

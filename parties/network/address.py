"""HOST:PORT, as it is typed."""

import re
from typing import NamedTuple

from nearlink.core.errors import InputError

_FORM = re.compile(r"(?:\[([0-9A-Za-z:.%]+)\]|((?:[\w-]{1,63}\.?)*+)):([0-9]{1,5})", re.ASCII)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: str) -> Address:
    """With no host, loopback."""
    if (found := _FORM.fullmatch(text)) and int(found[3]) < 65536:
        host = found[1] or found[2] or "127.0.0.1"
        if all(0 < len(label) < 64 for label in host.removesuffix(".").split(".")):
            return Address(host, int(found[3]))
    raise InputError(f"{text!r} is not HOST:PORT. Write it like 127.0.0.1:7433 or [::1]:7433.")

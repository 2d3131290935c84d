"""Where the table of aliases finds the names of `nearlink.scenarios.api`."""

from nearlink.scenarios.library.arguments import NearlinkWarning
from nearlink.scenarios.library.released import encode, link, match

__all__ = ["NearlinkWarning", "encode", "link", "match"]

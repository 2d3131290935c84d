"""docs/architecture.md shows the true layout, and no folder is crowded."""

import re
from collections import Counter

from support.manual import FENCE, ROOT

TOP = ("nearlink", "core", "protocol", "parties", "scenarios")
MODULES = Counter(
    file.parent.relative_to(ROOT).as_posix() for top in TOP for file in (ROOT / top).rglob("*.py")
)


def test_no_folder_has_over_16_modules():
    assert {folder: count for folder, count in MODULES.items() if count > 16} == {}


def test_the_architecture_page_shows_every_folder_where_it_is():
    tree, shown, above = FENCE.search((ROOT / "docs/architecture.md").read_text("utf-8"))[3], [], []
    for indent, names in re.findall(r"^( *)((?:\w+/ )+)", tree, re.MULTILINE):
        above[len(indent) // 2 :] = [names.split()[0]]
        shown += ["".join([*above[:-1], name]).rstrip("/") for name in names.split()]
    assert sorted(shown) == sorted(MODULES)

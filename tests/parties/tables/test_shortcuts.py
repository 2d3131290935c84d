"""The passes over a file's bytes that spare a pass over its cells."""

import random

import pytest

from nearlink.parties.tables.formats import delimited
from nearlink.parties.tables.reading import read_table
from support.intake import saved


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("space", [" ", "\x0b", "\u00a0", "\u3000"])
def test_one_space_at_any_cells_edge_is_cut(tmp_path, monkeypatch, separator, space):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 4)
    body = separator.join(["1", "ab\n2", "\n3", "c d"])
    for at in range(len(body) + 1):
        spaced = body[:at] + space + body[at:]
        table = read_table(saved(tmp_path, f"id{separator}x\n{spaced}"), "id".__eq__)
        lines = (line.split(separator) for line in spaced.split("\n"))
        assert table.cells.rows() == [tuple(map(str.strip, line)) for line in lines]


def test_line_ends_are_counted_across_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 4)
    for size in range(20):
        body = bytes(random.Random(size).choices(b"a\n", k=size))
        assert delimited._line_ends(body) == body.count(b"\n")

"""The linkage unit's memory. A person is a letter, and "x/y" is x, who was formerly y."""

from itertools import count

import numpy as np

from nearlink.protocol.session.link_ids import assign_link_ids
from nearlink.protocol.session.persons import keep_link_ids, persons_of


class Series:
    def __init__(self, release="all"):
        self.remembered, self.runs = [np.zeros((0, 32), np.uint8)] * 2, count()
        self.release = release

    def run(self, a, b, *links):
        sides = [[row.partition("/")[::2] for row in side.split()] for side in (a, b)]
        endings = [
            np.array([list(f"{x:\0<16}{y:\0<16}".encode()) for x, y in rows], np.uint8)
            for rows in sides
        ]
        names = [list(dict.fromkeys(name for name, _ in rows)) for rows in sides]
        groups = np.array([(names[0].index(x), names[1].index(y)) for x, y in links], int)
        key = bytes([next(self.runs)])
        fresh = assign_link_ids(key, list(map(len, names)), groups.reshape(-1, 2), self.release)
        lasting = keep_link_ids(fresh, endings, list(map(persons_of, endings)), self.remembered)
        self.remembered = lasting.remembered
        self.log = [
            (["merge", "split"][row[0]], bytes(row[1:17]), bytes(row[17:]))
            for row in lasting.changes
        ]
        return {
            name: bytes(id_)
            for own, ids in zip(names, lasting.ids, strict=True)
            for name, id_ in zip(own, ids, strict=True)
        }


def test_keys_last_through_shuffles_newcomers_and_absence():
    series = Series()
    first = series.run("p q q r", "x y", "px")
    second = series.run("n r p", "y z x", "px", "ny")
    assert all(second[name] == first[name] for name in "rpxy")
    assert second["n"] == first["y"]
    assert second["z"] not in first.values()
    assert series.run("q", "z")["q"] == first["q"]
    assert series.log == []


def test_the_side_with_more_clks_keeps_its_key_in_a_merge_and_a_split():
    series = Series()
    first = series.run("p", "x x")
    assert series.run("p", "x x", "px") == {"p": first["x"], "x": first["x"]}
    assert series.log == [("merge", first["p"], first["x"])]
    third = series.run("p", "x x")
    assert third["x"] == first["x"]
    assert third["p"] not in first.values()
    assert series.log == [("split", first["x"], third["p"])]


def test_a_custodians_own_merges_and_splits_are_logged():
    series = Series()
    first = series.run("p q r", "x")
    second = series.run("p/q r s/r", "x")
    assert series.log == [("merge", first["q"], first["p"]), ("split", first["r"], second["s"])]
    assert (second["p"], second["r"]) == (first["p"], first["r"])


def test_the_absent_follow_a_merge():
    series = Series()
    first = series.run("p p p q", "x y", "qx")
    series.run("p/q p p", "y")
    assert series.run("n", "x")["x"] == first["p"]


def test_an_unmatched_person_gets_no_id_and_keeps_the_one_that_they_had():
    series = Series("matched")
    first = series.run("p q", "x y", "px")
    assert set(series.run("p q", "x y").values()) == {bytes(16)}
    assert series.run("q p", "x y", "px") == first
    assert series.log == []

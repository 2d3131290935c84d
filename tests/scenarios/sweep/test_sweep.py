import json
import statistics
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec import structs

import nearlink
from nearlink.api.research import sweep
from nearlink.commands.sweep import sweep as sweep_command
from nearlink.core.errors import InputError
from nearlink.scenarios.attacks import base
from nearlink.scenarios.audit.lab import Lab, Outcome
from nearlink.scenarios.audit.variants import variant
from nearlink.scenarios.sweep.grid import Run
from nearlink.scenarios.sweep.report import finding
from nearlink.scenarios.sweep.store import read_result
from nearlink.scenarios.sweep.tables import tables_of
from support.browser import report_faults

SMALL = {"attacks": "counted", "records": 100, "threads": 1}


@pytest.fixture
def calls():
    """An attack that records its calls, and stops the sweep at a call that is in `calls.fatal`."""

    class Calls(list):
        fatal = ()

    made = Calls()

    @base.attack(name="counted", pairs=10)
    def counted(view, knows):
        made.append(len(knows.people.person))
        if len(made) in made.fatal:
            raise KeyboardInterrupt
        return np.zeros(len(view.filters), int)

    yield made
    del base._ATTACKS["counted"]


def test_the_table_has_the_mean_and_interval_of_the_runs():
    result = sweep("ngram", attacks="geolocation", records=200, given={"known": [20, 60]})
    assert result.table["given"].to_list() == ["known=20", "known=60"]
    each = result.runs.filter(given="known=60")["success"].to_list()
    mean, margin = statistics.mean(each), 4.3027 * statistics.stdev(each) / 3**0.5
    row = result.table.row(1, named=True)
    assert margin > 0
    assert (row["seeds"], row["success"]) == (3, pytest.approx(mean))
    assert (row["low"], row["high"]) == pytest.approx((max(0, mean - margin), mean + margin), 1e-3)
    assert 0.9 < result.quality["f1"].item() <= 1


@pytest.mark.slow
def test_threads_change_no_figure():
    one, two = (sweep(attacks="households", records=150, seeds=2, threads=n) for n in (1, 2))
    assert one.runs.equals(two.runs)


@pytest.mark.slow
def test_an_interrupted_sweep_carries_on(calls, tmp_path):
    calls.fatal = range(3, 99)
    with pytest.raises(KeyboardInterrupt):
        sweep("standard", seeds=4, out=tmp_path, **SMALL)
    calls.fatal = ()
    calls.clear()
    result = sweep("standard", seeds=4, out=tmp_path, **SMALL)
    assert len(calls) == 2
    assert result.runs.equals(sweep("standard", seeds=4, **SMALL).runs)
    assert pl.read_csv(tmp_path / "runs.csv")["seed"].to_list() == [1, 2, 3, 4]


@pytest.mark.slow
def test_a_changed_encoding_under_the_old_name_is_run_again(calls, tmp_path):
    def lengths(field):
        return lambda record: np.arange(16) < len(record[field])

    for encoding in (variant("standard"), variant("ngram"), lengths("surname"), lengths("suburb")):
        for _ in range(2):
            sweep({"mine": encoding}, seeds=1, out=tmp_path, **SMALL)
    assert len(calls) == 4


def test_a_stored_run_of_version_1_opens():
    stored = read_result(Path(__file__).parents[2] / "samples" / "sweep-run-1.json")
    assert stored == Outcome("known-key", 1.0, 0.01, 100, "an exact list", {"pairs": 0}, 100)


@pytest.mark.slow
def test_the_command_writes_a_table_and_charts(calls, tmp_path, capsys):
    sweep_command(tmp_path, attack=["counted"], records=[100, 200], given=["pairs=5"], seeds=1)
    table = pl.read_csv(tmp_path / "sweep.csv")
    assert table.select("schema", "records").rows() == [
        (schema, size) for size in (100, 200) for schema in ("standard", "hardened")
    ]
    assert table["low"].is_null().all()
    assert table["setting"].str.ends_with("5 known pairs").all()
    assert (tmp_path / "sizes.png").exists()
    assert json.loads((tmp_path / "result.json").read_text())["finding"] in " ".join(
        capsys.readouterr().out.split()
    )
    assert report_faults(tmp_path) == []


def test_what_cannot_be_tried_is_listed_and_not_scored():
    result = sweep("standard", attacks="graph-matching", protocol="sealed", records=100, seeds=1)
    assert result.table.is_empty()
    assert result.quality["f1"].item() > 0.9
    assert "sealed" in result.not_tried.filter(attack="graph-matching")["reason"].item()


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"given": {"overlaps": 0.5}}, "is given 'overlaps'. They take listed, overlap"),
        ({"given": {"overlap": "half"}}, "`overlap` cannot be 'half'"),
        ({"given": {"overlap": 50}}, "from 0 to 1"),
        ({"seeds": 0}, "needs a schema, a size and a seed"),
        ({"records": 10**9}, "takes 100 to"),
    ],
)
def test_bad_requests_are_refused(calls, request_, message):
    with pytest.raises(InputError, match=message):
        sweep("standard", **SMALL | request_)


def finding_of(protocol, results):
    """`results` maps an attack and a size to a success, or to why it was not tried."""
    lab = Lab(variant("standard"), protocol=protocol)
    runs = [Run("standard", lab, attack, size) for attack, size in results]
    outcomes = [
        one if isinstance(one, str) else Outcome(attack, one, 0.001, size, "a list")
        for (attack, size), one in results.items()
    ]
    return finding(tables_of(runs, outcomes))


def test_the_finding_names_the_protocol_and_quotes_the_worst_size():
    said = finding_of("sealed", {("seeded-matching", 100): 0.3, ("seeded-matching", 900): 0.0})
    assert "sealed protocol" in said and "30.0% in a file of 100" in said and "900" not in said


def test_the_finding_answers_for_any_attack_and_names_those_left_out():
    said = finding_of("clk", {("geolocation", 500): 0.6, ("tuple-matching", 500): "It is for XOR."})
    assert "within 10 km" in said and "60.0% in a file of 500" in said
    assert "Not tried: tuple-matching under standard." in said


@pytest.mark.slow
def test_a_users_own_defence_meets_tuple_matching():
    class Mixed(nearlink.Defence, frozen=True, tag="mixed-by-a-user"):
        def apply(self, filters, setting):
            return filters ^ np.roll(filters, 1, axis=1)

    try:
        schema = structs.replace(variant("standard"), hardening=(Mixed(),))
        result = sweep(schema, attacks="tuple-matching", records=100, seeds=1)
    finally:
        del nearlink.Defence.registry["mixed-by-a-user"]
    assert result.table["attack"].to_list() == ["tuple-matching"]

"""What ties a custodian's run to its input. No party is started."""

import uuid
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from nearlink.core.errors import InputError
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.roles import custodian, stored_input
from nearlink.parties.roles.stored_input import StoredInput
from nearlink.parties.storage.run_store import RunStore
from nearlink.parties.tables.options import ReadOptions
from support.intake import saved
from support.real_run import PATIENCE, RealRun, reserved_address

PEOPLE = "id,given_name,surname,suburb\n1,Ann,Lee,Alder\n2,Bob,Ray,Birch\n"
PLACES = "suburb,latitude,longitude\nAlder,-33.1,151.1\nBirch,-34.2,150.2\n"


@pytest.fixture
def stored(tmp_path):
    options = ReadOptions(gazetteer=saved(tmp_path, PLACES, "places.csv"))
    with closing(RunStore(tmp_path / "store.sqlite")) as store:
        yield StoredInput(store, saved(tmp_path, PEOPLE), options)


def parse(stored):
    return load_records(stored.file, shared_schema([stored.file], [stored.options]), stored.options)


def reverse_rows(path):
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text(header + "".join(reversed(rows)))


@pytest.mark.parametrize("name", ["people.csv", "places.csv"])
def test_a_file_that_changes_is_refused_until_it_is_put_back(stored, tmp_path, name):
    stored.keep(parse(stored), 2, None)
    reverse_rows(tmp_path / name)
    changed = parse(stored)
    with pytest.raises(InputError, match=f"{name}.* changed since"):
        stored.check_files()
    reverse_rows(tmp_path / name)
    stored.check_files()
    with pytest.raises(InputError, match=f"{name}.* changed since"):
        stored.check_parsed(changed)


def test_the_run_is_tied_to_the_bytes_that_were_parsed(tmp_path, monkeypatch):
    def swap_after_parsing(file, *rest, **named):
        intake = load_records(file, *rest, **named)
        reverse_rows(file)
        return intake

    def crash(*_):
        raise ZeroDivisionError

    monkeypatch.setattr("nearlink.parties.project.own_people.load_records", swap_after_parsing)
    monkeypatch.setattr(custodian, "describe_part", crash)
    with reserved_address() as address:
        run = RealRun(tmp_path, address)
        assert isinstance(run.start("a").exception(PATIENCE), ZeroDivisionError)
        with pytest.raises(InputError, match="changed since this run began"):
            run.start("a").result(PATIENCE)


def test_ids_of_any_total_length_are_stored_in_pieces(stored, monkeypatch):
    monkeypatch.setattr(stored_input, "PIECE_BYTES", 1000)
    ids = [f"{uuid.UUID(int=number)}é" for number in range(600)]
    stored.keep(replace(parse(stored), ids=ids), 3, np.arange(600) % 3)
    assert max(map(len, stored.store.values())) == 1000
    assert (stored.ids(), stored.clk_count()) == (ids, 3)
    assert stored.for_each_row(["x", "y", "z"]) == ["x", "y", "z"] * 200

import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

from nearlink.api.arguments import as_source
from nearlink.core.errors import InputError
from support.intake import SAMPLES, contents, read

PEOPLE = {"id": ["1", "2"], "name": ["Ann Lee", "Bob Stone"], "dob": ["1980-03-14", "1975-11-22"]}
BYTES = [b"\xff\xd8", None]


def read_frame(**columns):
    return read(as_source(pd.DataFrame(PEOPLE | columns)))


@pytest.mark.parametrize("types", [{}, {"dtype_backend": "pyarrow"}], ids=["numpy", "arrow"])
@pytest.mark.parametrize("name", ["decimals", "offset_dates", "unused_period"])
def test_a_frame_reads_as_the_file_that_it_came_from(name, types):
    file = SAMPLES / f"messy/{name}.parquet"
    assert contents(read(as_source(pd.read_parquet(file, **types)))) == contents(read(file))


@pytest.mark.parametrize(
    ("ids", "texts"),
    [
        ([Decimal("1.00"), Decimal("2E+1")], ["1", "20"]),
        ([1, 2.0], ["1", "2"]),
        ([2**60, 2**60 + 1], [str(2**60), str(2**60 + 1)]),
        ([uuid.UUID(int=n).bytes for n in (1, 2)], [f"{n:032x}" for n in (1, 2)]),
    ],
)
def test_ids_held_as_objects(ids, texts):
    assert read_frame(id=pd.Series(ids, dtype=object)).ids == texts


def test_ids_that_a_narrow_float_has_rounded_are_refused():
    with pytest.raises(InputError, match="rounded the id"):
        read_frame(id=pd.Series([100_000_001, 100_000_101], dtype="float32"))


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(BYTES),
        pd.Series(BYTES, dtype=pd.ArrowDtype(pa.binary())),
        pd.Series([b"\xff", "text"]),
        pd.Series(["\udcff", "text"], dtype=object),
    ],
)
def test_an_unused_column_never_stops_the_reading(column):
    assert contents(read_frame(photo=column)) == contents(read_frame())


def test_every_named_level_of_the_index_is_a_column():
    frame = pd.DataFrame(PEOPLE | {"id": ["x", "y"]}).set_index(["id", "dob"])
    assert contents(read(as_source(frame))) == contents(read_frame(id=["x", "y"]))

import io
import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nearlink.core.errors import InputError
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import read_table
from support.intake import SAMPLES, read

NAMES = ["Ann", "Bob", "Cara"]
WORDS = st.text("aZé7-", min_size=1, max_size=6)
MOMENTS = st.datetimes(datetime(1900, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC))
ZONES = {
    None: UTC,
    "UTC": UTC,
    "+09:30": timezone(timedelta(hours=9.5)),
    "-03:00": timezone(timedelta(hours=-3)),
    "Australia/Darwin": ZoneInfo("Australia/Darwin"),
}


def integers(bits, signed):
    return st.integers(-(2 ** (bits - 1)) * signed, 2 ** (bits - signed) - 1)


def equals(write):
    return lambda text, value: text == write(value)


def same_number(text, value):
    return Decimal(text) == Decimal(value)


def same_clock(zone):
    return lambda text, value: text[:16] == f"{value.astimezone(zone):%Y-%m-%d %H:%M}"


WHOLE = st.integers(-999, 999)
QUARTERS = WHOLE.map(lambda n: n / 4)
DECIMALS = [pa.decimal32(9, 2), pa.decimal64(18, 4), pa.decimal128(38, 10), pa.decimal256(76, 38)]
STRINGS = [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
# Each type, its values, and whether a text is right for a value. None is for what is left out.
TYPES = [
    (pa.null(), st.none(), equals(str)),
    (pa.bool_(), st.booleans(), equals(lambda value: str(value).lower())),
    *(
        (getattr(pa, f"{'u' * (not signed)}int{bits}")(), integers(bits, signed), equals(str))
        for bits in (8, 16, 32, 64)
        for signed in (True, False)
    ),
    *((kind, QUARTERS, same_number) for kind in (pa.float16(), pa.float32(), pa.float64())),
    (pa.float64(), st.integers(0, 2**52).map(float), equals(lambda value: str(int(value)))),
    *((kind, WHOLE.map(Decimal), equals(str)) for kind in DECIMALS),
    *((kind, QUARTERS.map(Decimal), same_number) for kind in DECIMALS),
    *((kind, WORDS, equals(str)) for kind in STRINGS),
    (pa.json_(), WHOLE.map(str), equals(str)),
    *(
        (kind, WORDS.map(str.encode), equals(bytes.decode))
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    ),
    (pa.binary(12), st.binary(min_size=11, max_size=11).map(b"\xff".__add__), equals(bytes.hex)),
    (pa.uuid(), st.uuids().map(lambda v: v.bytes), equals(lambda v: str(uuid.UUID(bytes=v)))),
    *((kind, st.dates(), equals(date.isoformat)) for kind in (pa.date32(), pa.date64())),
    *(
        (pa.timestamp(unit, name), MOMENTS, same_clock(zone))
        for unit in ("s", "ms", "us", "ns")
        for name, zone in ZONES.items()
    ),
    *(
        (kind, st.times(), lambda text, value: text[:5] == f"{value:%H:%M}")
        for kind in (pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"))
    ),
    (pa.timestamp("us", "Nowhere/Land"), WHOLE, None),
    (pa.duration("s"), WHOLE, None),
    (pa.duration("ns"), WHOLE, None),
    (pa.binary(), st.sampled_from([b"\xff", b"M\xfcller"]), None),
    *((kind(pa.int8()), st.just([1]), None) for kind in (pa.list_, pa.large_list)),
    (pa.list_(pa.int8(), 2), st.just([1, 2]), None),
    (pa.map_(pa.string(), pa.int8()), st.just([("a", 1)]), None),
    (pa.struct({"a": pa.int8(), "b": pa.list_(pa.string())}), st.just({"a": 1, "b": []}), None),
    (pa.fixed_shape_tensor(pa.int8(), [2]), st.just([1, 2]), None),
    (pa.opaque(pa.int64(), "period", "someone"), WHOLE, None),
    (pa.bool8(), st.just(1), None),
]
WRITING = st.fixed_dictionaries(
    {"use_dictionary": st.booleans(), "row_group_size": st.sampled_from([1, 3])}
)


def read_back(folder, table, known, writing=None, **options):
    pq.write_table(table, folder / "t.parquet", **writing or {})
    return read_table(folder / "t.parquet", known.split().__contains__, ReadOptions(**options))


@pytest.mark.parametrize(("kind", "values", "is_right"), TYPES, ids=[str(t[0]) for t in TYPES])
@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), writing=WRITING)
def test_every_type_used_and_unused(tmp_path, kind, values, is_right, data, writing):
    first, second = data.draw(values), data.draw(values)
    column = pa.array([first, None, second], kind)
    table = pa.table({"unused": column, "name": NAMES, "used": column})
    found = read_back(tmp_path, table, "name used", writing)
    assert found.column(1).to_list() == NAMES
    if is_right is None:
        assert found.headers == ["unused", "name"]
        assert "'used' holds" in found.notes[0]
        with pytest.raises(InputError, match="'used' holds"):
            read_back(tmp_path, table, "name used", columns={"id": "used"})
    else:
        assert not found.notes
        for text, value in zip(found.column(2), [first, None, second], strict=True):
            assert text == "" if value is None else is_right(text, value)


STAMPS = [pa.timestamp(unit, zone) for unit in ("ms", "us", "ns") for zone in ZONES]


@pytest.mark.parametrize("kind", [pa.date32(), *STAMPS], ids=str)
def test_infinity_is_no_date(tmp_path, kind):
    bits = kind.bit_width
    ends = pa.array([2 ** (bits - 1) - 1, 0, -(2 ** (bits - 1))], f"int{bits}").view(kind)
    found = read_back(tmp_path, pa.table({"a": ends, "name": NAMES, "b": ends}), "name b")
    assert [text[:3] for text in found.column(2)][::2] == ["out", "out"]
    assert found.column(2)[1][:4] in ("1969", "1970")


@pytest.mark.parametrize(
    "column",
    [
        pa.array([2**63 - 1, -1, 0]).view(pa.time64("us")),
        pa.array([b"\xff", b"", b"a"]).view(pa.string()),
        pa.array([float("inf"), float("nan"), 1e300]),
        pa.array(["x" * 5_000_000] * 3),
    ],
    ids=lambda column: str(column.type),
)
@pytest.mark.parametrize("header", ["notes", "case_id", "name.first"])
def test_no_value_in_an_unused_column_stops_the_reading(tmp_path, column, header):
    table = pa.table([column, NAMES, column], [header, "name", header])
    assert read_back(tmp_path, table, "name").column(1).to_list() == NAMES


def test_sparks_dates_do_not_wrap_round(tmp_path):
    days = [datetime(1, 1, 1), datetime(1980, 3, 4), datetime(9999, 12, 31)]
    old = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    found = read_back(tmp_path, pa.table({"born": days}), "born", old)
    assert found.column(0).str.head(10).to_list() == ["0001-01-01", "1980-03-04", "9999-12-31"]


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_other_encodings_of_text(tmp_path, encoding):
    writing = {"use_dictionary": False, "column_encoding": encoding}
    found = read_back(tmp_path, pa.table({"name": NAMES * 700}), "name", writing)
    assert found.column(0).to_list() == NAMES * 700


def test_a_row_filled_only_in_an_unused_column_keeps_its_number(tmp_path):
    names, notes = ["Ann"] * 3000, ["seen"] * 3000
    names[0] = names[2500] = names[2700] = notes[2700] = None
    table = pa.table({"notes": notes, "name": names})
    found = read_back(tmp_path, table, "name", {"row_group_size": 1300})
    assert found.rows.tolist() == [row for row in range(1, 3001) if row != 2701]


def test_an_id_under_a_header_of_its_own_is_read_whole(tmp_path):
    ids = [f"c{number}" for number in range(3000)]
    people = pl.DataFrame({"CaseID": ids}).with_columns(name=pl.lit("Ann Lee"), dob=19800304)
    people.write_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet").ids == read(people).ids == ids


def test_a_frame_and_its_file_agree_on_polars_own_types(tmp_path):
    frame = pl.DataFrame(
        {
            "id": pl.Series([10**20, 2, 3], dtype=pl.Int128),
            "name": pl.Series(NAMES, dtype=pl.Enum(NAMES)),
            "code": pl.Series([Decimal(800)] * 3, dtype=pl.Decimal(38, 10)),
            "visits": [[1], [2], []],
        }
    )
    frame.write_parquet(tmp_path / "t.parquet")
    for source in (frame, tmp_path / "t.parquet"):
        found = read_table(source, ["id", "name", "code"].__contains__)
        assert found.cells.row(0) == (str(10**20), "Ann", "800")


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path, data):
    whole = io.BytesIO()
    pq.write_table(pa.table({"name": NAMES, "born": [date(1980, 3, 4)] * 3, "x": NAMES}), whole)
    content = bytearray(whole.getvalue())
    content[data.draw(st.integers(4, len(content) - 1))] = data.draw(st.integers(0, 255))
    (tmp_path / "t.parquet").write_bytes(content)
    try:
        assert len(read_table(tmp_path / "t.parquet", ["name", "born"].__contains__).rows) <= 3
    except InputError as error:
        assert "t.parquet" in str(error)


def test_a_damaged_column_stops_a_run_only_if_it_is_used(tmp_path):
    broken = pa.array([b"\xff"] * 3).view(pa.string())
    table = pa.table({"name": NAMES, "dob": [19800304] * 3, "email": broken})
    pq.write_table(table, tmp_path / "t.parquet")
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / "t.parquet")
    assert len(read(tmp_path / "t.parquet", columns={"email": ""}).ids) == 3


def test_whole_decimals_are_integers():
    intake = read(SAMPLES / "messy/decimals.parquet")
    assert intake.ids == list("123456")
    first = [intake.records.text[field][0] for field in ("phone", "postcode")]
    assert first == ["412345670", "2000"]


@pytest.mark.parametrize("name", ["unused_period", "unused_infinity", "offset_dates", "uuid_ids"])
def test_the_samples_dates(name):
    born = read(SAMPLES / f"messy/{name}.parquet").records.text["date_of_birth"]
    assert born[:3] == ["19800304", "19751122", "19310101"]


def test_uuids_are_ids():
    assert read(SAMPLES / "messy/uuid_ids.parquet").ids[0] == "42fb9a22-65f4-44de-ba80-3c02ae4b8cc5"


@pytest.mark.parametrize("kind", [pa.decimal128(20, 4), pa.float64()], ids=str)
def test_one_fraction_does_not_spoil_the_whole_numbers(tmp_path, kind):
    phones = pa.array(["412345678", "0.5", "498765430"]).cast(kind)
    found = read_back(tmp_path, pa.table({"phone": phones}), "phone").column(0)
    assert [found[0], Decimal(found[1]), found[2]] == ["412345678", 0.5, "498765430"]


@pytest.mark.parametrize(("kind", "exact"), [(pa.float32(), 2**24), (pa.float64(), 2**53)], ids=str)
def test_numbers_that_their_float_has_rounded_are_not_believed(tmp_path, kind, exact):
    numbers = pa.array([7.0, exact - 1.0, float(exact + 3)], kind)
    table = pa.table({"name": NAMES, "dob": [19800304] * 3, "id": numbers})
    pq.write_table(table, tmp_path / "t.parquet")
    with pytest.raises(InputError, match="rounded the id in row 3 "):
        read(tmp_path / "t.parquet")
    assert read(pl.from_arrow(table).head(2)).ids == ["7", str(exact - 1)]

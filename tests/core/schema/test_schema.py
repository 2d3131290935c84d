from pathlib import Path

import numpy as np
import pytest

from nearlink.core.encoding.encoder import encode
from nearlink.core.errors import InputError
from nearlink.core.records import Positions, Records
from nearlink.core.schema.model import parse_schema
from nearlink.core.schema.presets import PRESETS, preset_schema
from nearlink.protocol.keys.schedule import KeySchedule

SAMPLE = Path(__file__).parents[2] / "samples" / "schema-v1"
FIELD = '[[fields]]\nname = "surname"\nkind = "name"\n'


def frozen_record_clk():
    text = {
        "given_name": "lucas",
        "surname": "nguyen",
        "date_of_birth": "19800304",
        "sex": "m",
        "street": "12 oxford ave",
        "suburb": "bankstown",
        "postcode": "2200",
        "state": "nsw",
    }
    home = Positions.exact(np.array([-33.917]), np.array([151.033]))
    record = Records(1, {name: [value] for name, value in text.items()}, {"location": home})
    schema = parse_schema((SAMPLE / "schema.toml").read_text())
    return encode(record, schema, KeySchedule(bytes(range(32))).derive).tobytes().hex()


def test_a_version_1_schema_still_gives_its_frozen_clk():
    assert frozen_record_clk() == (SAMPLE / "clk.hex").read_text().strip()


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (FIELD, "`version`"),
        ("version = 4\n" + FIELD, "`version`"),
        ("version = 1", "`fields`"),
        ("version = 1\nlength = 100000\n" + FIELD, "`length`"),
        ("version = 1\nlenght = 64\n" + FIELD, "`lenght`"),
        ("version = 1\n" + FIELD + "share = 0", "`fields[0].share`"),
        ("version = 1\n" + FIELD + "share = nan", "`fields[0].share`"),
        ("version = 1\n" + FIELD + "meridian = 3", "`meridian`"),
        ("version = 1\n" + FIELD.replace('"name"', '"nmae"'), "`fields[0].kind`"),
        ("version = 1\n" + FIELD + FIELD, "'surname'"),
        ("version = 1\n" + FIELD.replace('"name"', '"location"') + "finest_km = 900", "finest_km"),
        ("version = ", "TOML"),
    ],
)
def test_an_error_names_the_key_at_fault(text, key):
    with pytest.raises(InputError) as caught:
        parse_schema(text)
    assert key in str(caught.value)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_address_keeps_its_budget_without_coordinates(preset):
    columns = {"given_name", "surname", "date_of_birth", "street", "suburb"}
    with_location, without = (
        sum(field.share for field in preset_schema(preset, available).fields if field.address)
        for available in (columns | {"location"}, columns)
    )
    assert with_location == pytest.approx(without, abs=0.02)


def test_the_article_preset_has_the_articles_parameters():
    schema = preset_schema("article")
    location = schema.fields[-1]
    assert (schema.length, schema.similarity, schema.insertions(location)) == (1000, "jaccard", 200)
    assert (location.method, location.width_km) == ("e2lsh-2d", 50)


def test_one_filter_a_field_gives_each_field_bits_of_its_own():
    schema = preset_schema("fields")
    bits = [bit for field in schema.fields for bit in schema.segment(field)]
    assert len(set(bits)) == len(bits) and max(bits) < schema.length

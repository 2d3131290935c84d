"""The page's CLKs and scores are Python's."""

import hashlib
import random

import numpy as np
import polars as pl
import pytest

from nearlink.core.cleaning.v1.values import fold
from nearlink.core.encoding.encoder import encode
from nearlink.parties.intake.load import load_records
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.walkthrough import recording
from nearlink.scenarios.walkthrough.exhibits import PRESETS
from nearlink.scenarios.walkthrough.recording import all_scores
from nearlink.scenarios.walkthrough.schemas import COLUMNS, TEXT_FIELDS, lesson_schema
from support.lesson import calculate, go, shown

pytestmark = pytest.mark.slow

AWKWARD = {
    "given_name": [
        "Zoë",
        "José-María",
        "  ANN  ",
        "N/A",
        "Nan",
        "NULL",
        "",
        "123",
        "李",
        "민준",
        "X",
    ],
    "surname": ["O\u2019Brien", "Straße", "Иванов", "Παπάς", "null", "Nguyễn", "", "Aaaaaa", "ﬁnn"],
    "date_of_birth": ["1984-09-03", "2000-01-01", "1900-01-01", "9999-12-31", "1984-13-45", ""],
    "sex": ["F", "X", ""],
    "street": ["Flat 2/14 Saint North Road", "#REF!", "unknown", "constructor", "a" * 60, ""],
    "suburb": ["Mount St. Mary", "not stated", ""],
    "postcode": ["800", "2190.0", "SW1A 1AA", "12345-6789", "0000", ""],
}
POSITIONS = [(None, None), (64.1, -21.9), (-16.8, 179.99), (-16.8, -179.99), (89.9, 10.0)]

ENCODE = """async ([records, preset, master]) => {
    const [{clean}, {encode}, {data}, {Keys}] = await Promise.all(
        ["cleaning", "clk", "data", "keys"].map(name => import(`lesson/${name}.js`)));
    const keys = new Keys(Uint8Array.from(master));
    return records.map(
        one => encode(clean(one).cleaned, data.rules.presets[preset], keys).bits.join(""));
}"""


def python_clks(table, preset, master):
    schema = lesson_schema(preset)
    return encode(load_records(table, schema).records, schema, KeySchedule(master).derive)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_bits_are_pythons(page, preset):
    rng, records = random.Random(preset), generate(120, seed=1).tables[1].select(COLUMNS)
    records = records.with_columns(pl.col(pl.String).fill_null("")).to_dicts()
    for field, values in AWKWARD.items():
        for record, value in zip(rng.sample(records[:30], len(values)), values, strict=True):
            record[field] = value
    for record, (north, east) in zip(records, POSITIONS, strict=False):
        record |= {"latitude": north, "longitude": east}
    records[-1] |= {"given_name": "", "surname": "", "date_of_birth": ""}
    records[-2] |= {"given_name": "ANN", "surname": "NULL"}
    master = rng.randbytes(32)
    expected = np.unpackbits(python_clks(pl.DataFrame(records), preset, master), axis=1)
    assert not expected[-1].any() and expected[-2].any()
    found = page.evaluate(ENCODE, [records, preset, list(master)])
    wrong = [
        r for r, a, b in zip(records, found, expected, strict=True) if a != "".join(map(str, b))
    ]
    assert wrong == []


def test_the_pages_sha256_is_right_at_every_length_of_padding(page):
    script = """async () => {
        const {sha256} = await import("lesson/hashes.js");
        return Array.from({length: 200}, (_, n) => [...sha256(new Uint8Array(n).fill(n))]);
    }"""
    expected = [list(hashlib.sha256(bytes([n]) * n).digest()) for n in range(200)]
    assert page.evaluate(script) == expected


def test_every_character_is_cleaned_as_python_does_or_is_refused(page):
    words = [f"a{chr(code)}b" for code in [*range(32, 0x3200), *range(0x4E00, 0x1F700, 37)]]
    words = [word for word in words if not 0xD800 <= ord(word[1]) < 0xE000]
    script = """async words => {
        const {clean} = await import("lesson/cleaning.js");
        const {data} = await import("lesson/data.js");
        return words.map(surname => clean({...data.lists.a[0].written, surname}))
            .map(({cleaned, notes}) => notes.length ? "?" : cleaned.surname).join("|");
    }"""
    cleaned = dict(zip(words, page.evaluate(script, words).split("|"), strict=True))
    taken = {word: ours for word, ours in cleaned.items() if ours != "?"}
    assert len(taken) > 8000
    assert {word: ours for word, ours in taken.items() if ours != fold(word)} == {}


def test_typing_a_name_and_a_key_gives_pythons_score_under_every_preset(page, lesson):
    row, column = lesson.run.true_rows()[0]
    a, b = (own.table.select(COLUMNS) for own in lesson.run.holdings.values())
    b[column, "surname"] = "Morétti-Lee"
    go(page, "play")
    page.fill("[id='b.surname']", "Morétti-Lee")
    page.locator("#key").press_sequentially("open sesame")
    assert page.locator("#presets button").all_text_contents() == list(PRESETS)
    for preset in PRESETS:
        page.click(f"#preset-{preset}")
        clks = [python_clks(t, preset, hashlib.sha256(b"open sesame").digest()) for t in (a, b)]
        score = all_scores(*clks, lesson_schema(preset))[row, column]
        assert ("threshold suits standard" in shown(page, "notes")) == (preset != "standard")
        assert shown(page, "clkB") == clks[1][column].tobytes().hex()
        assert shown(page, "score") == recording.shown(score)
        assert calculate(shown(page, "working")) == pytest.approx(score, abs=1e-4)


def test_the_link_answers_to_the_threshold_the_keys_the_map_and_the_evidence(page):
    go(page, "play")
    before = float(shown(page, "score"))
    assert shown(page, "verdict") == "✓ Link"
    page.fill("#play-threshold", "0.95")
    assert shown(page, "verdict") == "✗ No link"
    page.click("#play-map text:text-is('Bankstown')")
    assert page.input_value("[id='b.suburb']") == "Bankstown"
    assert float(shown(page, "score")) > before
    page.check("#keys")
    assert float(shown(page, "score")) < 0.1
    page.click("#play-reset")
    assert (float(shown(page, "score")), shown(page, "verdict")) == (before, "✓ Link")
    for field, text in {"given_name": "<b>Al", "surname": "", "date_of_birth": "9/3/84"}.items():
        page.fill(f"[id='a.{field}']", text)
    assert shown(page, "verdict") == "✗ No link"
    assert all(words in shown(page, "notes") for words in ("<b>Al", "1984-03-09", "needs two"))


def test_equal_typing_gives_equal_positions_and_a_score_of_1(page, lesson):
    def both(**values):
        go(page, "play", **{f"{side}.{n}": v for n, v in values.items() for side in "ab"})
        assert shown(page, "positionA") == shown(page, "positionB")
        return shown(page, "score"), shown(page, "positionA")

    lucas = lesson.run.holdings["a"].table.select(TEXT_FIELDS).row(0, named=True)
    assert both(**lucas) == ("1.000", "-33.917, 151.033")
    assert both(**lucas | {"suburb": "PENRITH"}) == ("1.000", "-33.750, 150.700")
    assert both(**lucas | {"suburb": "Atlantis", "postcode": "9"}) == ("1.000", "none")
    assert both(**dict.fromkeys(lucas, "") | {"given_name": "Sam"}) == ("0.000", "none")
    assert shown(page, "verdict") == "✗ No link"

"""Schemas of versions 2 and 3, and the CLK files that they gave for awkward values."""

import numpy as np
import polars as pl
import pytest

from nearlink.core.cleaning.v2.tokens import digits
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import load_schema
from nearlink.parties.offline.clk_file import read_clks
from support.intake import SAMPLES, run, saved


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("preset", ["standard", "fields"])
def test_a_schema_still_gives_its_frozen_clks(tmp_path, preset, version):
    frozen = SAMPLES / f"schema-v{version}"
    secret, out = saved(tmp_path, "the secret of the frozen samples", "secret"), tmp_path / "x.clks"
    flags = (f"--schema={frozen / preset}.toml", f"--secret-file={secret}", f"--out={out}")
    run("encode", frozen / "people.csv", *flags)
    then, now = read_clks(frozen / f"{preset}.clks"), read_clks(out)
    assert (then.schema, then.schema_digest) == (now.schema, now.schema_digest)
    assert then.schema.version == version
    assert np.array_equal(then.filters, now.filters)


@pytest.mark.parametrize("preset", ["standard", "fields"])
def test_version_3_still_gives_its_frozen_variants(preset):
    frozen = SAMPLES / "schema-v3"
    records = load_records(frozen / "people.csv", load_schema(frozen / f"{preset}.toml")).records
    then = pl.read_csv(frozen / f"{preset}-variants.csv", infer_schema=False)
    assert records.with_aliases().text == then.to_dict(as_series=False)


@pytest.mark.parametrize("dates", [[], [""], ["1961", "", "19800304", "197406", "1980034"]])
def test_a_partial_date_repeats_its_digits_up_to_eight(dates):
    vocabulary, counts, ids = digits(dates)
    plain = [[f"{place}:{digit}".encode() for place, digit in enumerate(date)] for date in dates]
    plain = [(2 * tokens)[:8] if len(tokens) in (4, 6) else tokens for tokens in plain]
    assert counts.tolist() == list(map(len, plain))
    assert [vocabulary[at] for at in ids] == [token for tokens in plain for token in tokens]

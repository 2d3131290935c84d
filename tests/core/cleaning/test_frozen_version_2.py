"""Schemas of version 2, and the CLK files that they gave for values of every awkward kind."""

import numpy as np
import pytest

from nearlink.core.cleaning.v2.tokens import digits
from nearlink.parties.offline.clk_file import read_clks
from support.intake import SAMPLES, run, saved

FROZEN = SAMPLES / "schema-v2"


@pytest.mark.parametrize("preset", ["standard", "fields"])
def test_a_version_2_schema_still_gives_its_frozen_clks(tmp_path, preset):
    secret, out = saved(tmp_path, "the secret of the frozen samples", "secret"), tmp_path / "x.clks"
    flags = (f"--schema={FROZEN / preset}.toml", f"--secret-file={secret}", f"--out={out}")
    run("encode", FROZEN / "people.csv", *flags)
    then, now = read_clks(FROZEN / f"{preset}.clks"), read_clks(out)
    assert (then.schema, then.schema_digest) == (now.schema, now.schema_digest)
    assert then.schema.version == 2
    assert np.array_equal(then.filters, now.filters)


@pytest.mark.parametrize("dates", [[], [""], ["1961", "", "19800304", "197406", "1980034"]])
def test_a_partial_date_repeats_its_digits_up_to_eight(dates):
    vocabulary, counts, ids = digits(dates)
    plain = [[f"{place}:{digit}".encode() for place, digit in enumerate(date)] for date in dates]
    plain = [(2 * tokens)[:8] if len(tokens) in (4, 6) else tokens for tokens in plain]
    assert counts.tolist() == list(map(len, plain))
    assert [vocabulary[at] for at in ids] == [token for tokens in plain for token in tokens]

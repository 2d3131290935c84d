"""Schemas of version 2, and the CLK files that they gave for values of every awkward kind."""

import numpy as np
import pytest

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

import json

import numpy as np
import pytest

from nearlink.core.errors import InputError
from nearlink.parties.offline.clk_file import read_clks, write_clks
from nearlink.parties.offline.secret import keys_from
from support.intake import SAMPLES, run, saved

FROZEN = SAMPLES / "clks-v1"
WHOLE = (FROZEN / "a.clks").read_bytes()


def test_files_of_version_1_still_match(tmp_path):
    out = tmp_path / "pairs.csv"
    run("match", FROZEN / "a.clks", FROZEN / "b.clks", "--threshold", 0.8, "--out", out)
    assert sorted(row[:3] for row in out.read_text().split()[1:]) == ["0,2", "1,1", "2,0"]


def test_a_secret_keeps_its_key_check():
    keys = keys_from(b"the secret of the frozen samples")
    assert read_clks(FROZEN / "a.clks").key_check == keys.derive("key-check")[:16].hex()


@pytest.mark.parametrize("name", ["copy.clks", "copy.JSON"])
def test_filters_come_back(tmp_path, name):
    clks = read_clks(FROZEN / "a.clks")
    write_clks(tmp_path / name, clks)
    assert np.array_equal(read_clks(tmp_path / name).filters, clks.filters)


def test_every_truncation_is_refused(tmp_path):
    for size in range(0, len(WHOLE), 7):
        with pytest.raises(InputError, match=r"truncated|not a CLK file"):
            read_clks(saved(tmp_path, WHOLE[:size]))


REFUSED = {
    "2 of its 3 records": WHOLE[:-64],
    "damaged": WHOLE[:-1] + bytes([WHOLE[-1] ^ 1]),
    "later version": WHOLE.replace(b"clks 1", b"clks 2"),
    "truncated": '{"clks": ["AAAA", "AA',
    "base64": '{"clks": ["not base64!"]}',
    "different lengths": '{"clks": ["AAAA", "AAAAAAAA"]}',
    "no CLKs": '{"version": 3}',
    "65,536 bits": json.dumps({"clks": ["A" * 12_000]}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read_clks(saved(tmp_path, REFUSED[cause]))


def test_clks_with_blocks_are_read_without_them(tmp_path):
    path = saved(tmp_path, '{"clknblocks": [["/wA=", "b1", "b2"]]}')
    assert read_clks(path).filters.tolist() == [[255, 0]]

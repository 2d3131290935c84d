import random

import polars as pl
import pytest

from nearlink.scenarios.runner.analyst import join_link_ids


def plain_lines(files):
    lines = set()
    for link in {link for rows in files for _, link in rows} - {""}:
        holders = [[id_ for id_, own in rows if own == link] for rows in files]
        if sum(map(bool, holders)) > 1:
            first = [ids[0] if ids else "" for ids in holders]
            for side, ids in enumerate(holders):
                lines |= {(*first[:side], id_, *first[side + 1 :]) for id_ in ids}
    return sorted(lines)


@pytest.mark.parametrize("seed", range(12))
def test_rows_are_joined_as_a_plain_loop_joins_them(seed):
    draw, files = random.Random(seed), []
    for _ in range(2 + seed % 3):
        rows = [(f"{draw.choice('aZé')}{n}", draw.choice(["", *"pqrstuvw"])) for n in range(seed)]
        files.append(rows + rows[: seed // 4])  # A person's number may be the id of several rows.
    kinds = {"id": pl.String, "link_id": pl.String}
    frames = (pl.DataFrame(rows, kinds, orient="row") for rows in files)
    joined = join_link_ids(dict(zip("abcd", frames, strict=False)))
    assert list(zip(*joined.values(), strict=True)) == plain_lines(files)

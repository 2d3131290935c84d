import numpy as np
import pytest

from nearlink.core.base.arrays import as_words
from nearlink.core.compare.fieldwise import FieldFilters, field_similarities
from support.people import encoded_people


def test_each_fields_similarity_is_dice_less_chance():
    people, schema, filters = encoded_people(200, "fields")
    rows, columns = np.vstack([people.truth, people.truth[:, ::-1]]).T
    a, b = (FieldFilters(as_words(one), schema) for one in filters)
    found = field_similarities(a, rows, b, columns, schema)
    for at, field in list(enumerate(schema.clk_fields))[2:]:
        x, y = (np.unpackbits(one, axis=1)[:, schema.segment(field)] for one in filters)
        expected = []
        for one, other in zip(x[rows].tolist(), y[columns].tolist(), strict=True):
            shared, sizes = sum(map(min, one, other)), (sum(one), sum(other))
            chance = sizes[0] * sizes[1] / len(one)
            expected.append((shared - chance) / (sum(sizes) / 2 - chance) if all(sizes) else np.nan)
        assert found[at] == pytest.approx(expected, abs=1e-5, nan_ok=True)

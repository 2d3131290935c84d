"""Crowds, against a count of people with sets."""

import random
from collections import Counter, defaultdict, namedtuple
from statistics import median

import numpy as np
import polars as pl
import pytest

from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.v2.common_values import Crowds

Row = namedtuple("Row", "person given surname date phone")


def drawn(seed):
    """Strangers, and crowds of about the sizes at which each rule starts to hold."""
    draw = random.Random(seed)

    def stranger():
        given, surname = ("".join(draw.choices("abcde", k=3)) for _ in range(2))
        date = f"{draw.randint(1950, 2000)}{draw.randint(1, 12):02}{draw.randint(1, 28):02}"
        row = Row(draw.randrange(400), given, surname, date, str(draw.randrange(90)))
        return row._replace(**{name: "" for name in Row._fields[1:] if draw.random() < 0.05})

    rows = [stranger() for _ in range(300)]
    for _ in range(4 + 3 * seed):
        one, *others = (stranger() for _ in range(4))
        rows.append(one._replace(given="mickey", surname="mouse"))
        rows.append(others[0]._replace(given="bub", date=f"2024{others[0].date[4:]}"))
        rows.append(others[1]._replace(date="19700505"))
        rows.append(others[2]._replace(date=f"{draw.randint(1950, 2000)}0701"))
    columns = (Distinct.of(pl.Series(column)) for column in list(zip(*rows, strict=True))[1:])
    by_role = dict(zip(("given_name", "surname", "date_of_birth", "phone"), columns, strict=True))
    return rows, Crowds(by_role, np.array([row.person for row in rows])), by_role["phone"]


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def people(rows, **characters):
    kinds = [{getattr(row, name)[:size] for row in rows} for name, size in characters.items()]
    return min(map(len, [{row.person for row in rows}, *kinds]))


@pytest.mark.parametrize("seed", range(8))
def test_shared_values(seed):
    rows, crowds, phone = drawn(seed)
    shared = {
        value
        for value, own in grouped(rows, lambda row: row.phone).items()
        if value and people(own, given=2, date=8) >= 4 and people(own, surname=2) >= 5
    }
    found = crowds.sharing(phone.of_row, phone.present(), 4, 5)
    assert found.tolist() == [row.phone in shared for row in rows]


@pytest.mark.parametrize("seed", range(8))
def test_invented_names(seed):
    rows, crowds, _ = drawn(seed)
    pairs = grouped([row for row in rows if row.given and row.surname], lambda row: row[1:3])
    counts = Counter({pair: people(own, date=4) for pair, own in pairs.items()})
    givens, surnames = (Counter(pair[at] for pair in counts.elements()) for at in (0, 1))
    invented = {
        (given, surname)
        for (given, surname), count in counts.items()
        if count > 5
        and len({row.date[:3] for row in pairs[given, surname]}) >= 4
        and count >= 0.45 * surnames[surname]
        and count * counts.total() >= 3 * givens[given] * surnames[surname]
    }
    assert crowds.invented_names().tolist() == [row[1:3] in invented for row in rows]


@pytest.mark.parametrize("seed", range(8))
def test_newborn_names(seed):
    rows, crowds, _ = drawn(seed)
    dated = [row for row in rows if row.given and row.date]
    latest = sorted(int(row.date[:4]) for row in dated)[int(0.99 * (len(dated) - 1))]
    young = Counter(row.given for row in dated if int(row.date[:4]) >= latest - 1)
    names = {
        name
        for name, own in grouped(dated, lambda row: row.given).items()
        if people(own, surname=2) >= 8
        and young[name] >= max(0.95 * len(own), 0.2 * young.total())
        and young.total() <= 0.3 * len(dated)
    }
    assert crowds.newborn_names().tolist() == [row.given in names for row in rows]


@pytest.mark.parametrize("seed", range(8))
def test_default_dates(seed):
    rows, crowds, _ = drawn(seed)
    dates = grouped([row for row in rows if len(row.date) == 8], lambda row: row.date)
    count = {date: people(own, given=2, surname=2) for date, own in dates.items()}
    days = grouped(dates, lambda date: date[4:])
    spread = {day: sum(sorted(map(count.get, own))[:-1]) for day, own in days.items()}
    usual_day = max(median(spread.values()), sum(spread.values()) / 365, 1)
    fillers = {
        day
        for day, own in days.items()
        if spread[day] > 5 * usual_day + 2 and len({min(dates[date]).person for date in own}) >= 5
    }
    crowded = set()
    for own in grouped(dates, lambda d: d[:3] + d[4:] if d[4:] in fillers else d[:4]).values():
        usual = median(map(count.get, own if len(own) >= 3 else dates))
        for date in own:
            in_year = sum(count[other] for other in dates if other[:4] == date[:4])
            swamps = date[4:] not in fillers or count[date] > 0.8 * in_year
            if count[date] > 4 * usual + 1 and swamps:
                crowded.add(date)
    whole, year_alone = crowds.default_dates()
    assert whole.tolist() == [row.date in crowded for row in rows]
    assert year_alone.tolist() == [r.date[4:] in fillers and r.date not in crowded for r in rows]

import base64
import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from hypothesis import given
from hypothesis import strategies as st

from nearlink.core.errors import InputError
from nearlink.protocol.plan import parse_plan
from nearlink.protocol.wire.identity import new_identity, parse_identity, parse_party
from support.machines import shared_cast

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def document(**changes):
    return json.loads(shared_cast().plan_text) | changes


def parse(tree, **layout):
    return parse_plan(json.dumps(tree, **layout).encode())


def test_layout_does_not_change_the_fingerprint():
    tree = document()
    assert parse(tree, indent=7, sort_keys=True).fingerprint == shared_cast().plan.fingerprint
    windows = b"\xef\xbb\xbf" + shared_cast().plan_text.replace(b"\n", b"\r\n")
    assert parse_plan(windows).fingerprint == shared_cast().plan.fingerprint


def test_a_plan_that_names_no_protocol_is_for_clks_whatever_the_default():
    assert "variant" not in document()
    assert parse(document()).protocol == "clk"


def test_every_term_changes_the_fingerprint():
    tree = document()
    other = new_identity("other", NOW).party.pem
    changes = {
        "run_id": "0" * 32,
        "custodians": [tree["custodians"][0], other],
        "linkage_unit": other,
        "schema": tree["schema"] | {"load": 0.123},
        "scoring": tree["scoring"] | {"threshold": 0.51},
        "release": "matched",
        "max_records": 13,
        "chunk_bytes": 999,
    }
    assert changes.keys() == tree.keys() - {"protocol"}
    prints = {parse(tree | {key: value}).fingerprint for key, value in changes.items()}
    assert len(prints - {parse(tree).fingerprint}) == len(changes)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"surprise": 1}, "surprise"),
        ({"protocol": 2, "surprise": 1}, "another version"),
        ({"release": "scores"}, "release"),
        ({"custodians": []}, "custodians"),
        ({"linkage_unit": "me"}, "not a certificate"),
        ({"schema": {"version": 1, "fields": []}}, "fields"),
        ({"scoring": {"threshold": float("nan")}}, "threshold"),
        ({"max_records": 2**31}, "max_records"),
        ({"run_id": "../" * 10 + "ab"}, "run_id"),
    ],
)
def test_a_bad_term_is_named(changes, words):
    with pytest.raises(InputError, match=words):
        parse(document(**changes))


def test_nobody_has_two_roles_or_another_partys_name():
    for pem in (document()["custodians"][0], new_identity("A", NOW).party.pem):
        with pytest.raises(InputError, match="same name or key"):
            parse(document(linkage_unit=pem))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b'{"release": "all", "release": "matched"}', "twice"),
        (b"[" * 100_000, "cannot be used"),
        (b" " * (2 << 20), "1 MiB"),
    ],
    ids=["repeated", "deep", "large"],
)
def test_misleading_or_huge_text_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        parse_plan(text)


@given(st.binary())
def test_arbitrary_bytes_are_not_a_plan(text):
    with pytest.raises(InputError):
        parse_plan(text)


_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


@given(st.integers(0, 999), _json | st.sampled_from(["\ud800", {"\ud800": 1}, 10**400]))
def test_any_value_anywhere_is_refused_or_changes_the_fingerprint(place, value):
    tree = document()
    spots = list(places(tree))
    container, key = spots[place % len(spots)]
    container[key] = value
    with suppress(InputError):
        assert (parse(tree).fingerprint == shared_cast().plan.fingerprint) == (tree == document())


@pytest.mark.filterwarnings("ignore")
def test_no_damaged_certificate_is_accepted():
    party = shared_cast().plan.linkage_unit
    for position in range(len(party.der)):
        der = bytearray(party.der)
        der[position] ^= 1 << position % 8
        pem = b"-----BEGIN CERTIFICATE-----\n%s-----END CERTIFICATE-----" % base64.encodebytes(der)
        with pytest.raises(InputError):
            parse_party(pem, "x.crt")


def test_a_certificate_that_could_issue_others_is_refused():
    identity = new_identity("a", NOW)
    model = identity.party.certificate
    authority = (
        x509.CertificateBuilder(model.subject, model.subject, identity.party.key, 1, NOW, NOW)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(identity.key, None)
    )
    pem = type(identity.party)("a", authority, identity.party.key).pem
    with pytest.raises(InputError, match="not a certificate"):
        parse_party(pem.encode(), "x.crt")


def test_a_certificate_allows_for_a_slow_clock_and_expires():
    party = new_identity("a", NOW).party
    party.check_dates(NOW - timedelta(hours=23))
    with pytest.raises(InputError, match="valid only from 2029-12-31 to 2039"):
        party.check_dates(NOW + timedelta(days=3651))


def test_a_key_must_match_its_certificate():
    one, other = new_identity("a", NOW), new_identity("a", NOW)
    assert parse_identity(one.private_pem(), "a.key").party == one.party
    mixed = one.private_pem().replace(one.party.pem.encode(), other.party.pem.encode())
    with pytest.raises(InputError, match="damaged"):
        parse_identity(mixed, "a.key")


@pytest.mark.parametrize("name", ["", "../a", "-a", "a b", "é", "a\n", "a" * 64])
def test_a_name_cannot_be_a_path_or_an_option(name):
    with pytest.raises(InputError, match="cannot name a party"):
        new_identity(name, NOW)

"""Frozen values, and a second implementation written from the protocol's docstrings."""

import hashlib
import hmac
import json
import struct
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hpke

from nearlink.protocol.keys.agreement import KeyAgreement, combine_secrets, confirmation
from nearlink.protocol.keys.probe import probe_digest
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.protocol.plan import parse_plan
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.runner.seeds import simulated_party_seed
from support.machines import said, shared_cast

PLAN = (Path(__file__).parents[1] / "samples/run-v1/plan.json").read_bytes()
MASTER = bytes(range(32))


def framed(*parts):
    parts = [part.encode() if isinstance(part, str) else part for part in parts]
    return b"".join(struct.pack(">I", len(part)) + part for part in parts)


def h(*parts):
    return hashlib.sha256(framed("nearlink/1", *parts)).digest()


def canonical(value):
    if value is None or isinstance(value, bool):
        return framed(json.dumps(value))
    if isinstance(value, dict):
        return framed("object", *(framed(k, canonical(v)) for k, v in sorted(value.items())))
    if isinstance(value, list):
        return framed("array", *map(canonical, value))
    if isinstance(value, str):
        return framed("string", value)
    return framed("number", struct.pack(">d", value))


def master_of(tree, secrets):
    salt = h("salt", bytes.fromhex(tree["run_id"]), h("schema", canonical(tree["schema"])))
    return hmac.digest(salt, b"".join(secrets), "sha256")


def key(master, *labels):
    return hmac.digest(master, framed("nearlink/1", "key", *labels) + b"\x01", "sha256")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (
            ("field", "surname", "hmac"),
            "bfc6a2236983570bb098d8224a4a5c908346dcbfc4a3f1327f644e187f56ff6c",
        ),
        (
            ("field", "location", "lsh"),
            "06495b9a1e6ea60cfa1369ea06a08e338bed8af5bc5abb5888fc2652e2c853db",
        ),
        (("confirm", "a"), "be971cd9529438c86c63f7f691cb07d54bfd795aaf14b1d9aac3e264ebe818ab"),
    ],
)
def test_the_key_schedule_is_frozen(labels, expected):
    assert KeySchedule(MASTER).derive(*labels).hex() == key(MASTER, *labels).hex() == expected


def test_the_fingerprint_master_and_confirmation_are_frozen():
    plan, tree, secrets = parse_plan(PLAN), json.loads(PLAN), [b"a" * 32, b"b" * 32]
    assert plan.digest == h("plan", canonical(tree))
    assert plan.fingerprint == "b998c5142e61b032c831cdf65a14404947fe835c66435df6fa0d55c8c029d897"
    keys = combine_secrets(plan, secrets)
    assert keys.master == master_of(tree, secrets)
    assert keys.master.hex() == "89c3c1a76afc2f94b7d460e5fad2900155e292ccd4ced59de86a86155d830e2f"
    proof = confirmation(keys, "a", b"2" * 32, b"p" * 32)
    assert proof.hex() == "4b10cc14aff760d63b47fe402c19223c067df09bb8497061021748e8d99758ec"


def test_a_key_that_a_plan_leaves_to_its_default_is_not_hashed():
    tree = json.loads(PLAN)
    del tree["schema"]["layout"]
    plan = parse_plan(json.dumps(tree).encode())
    assert plan.schema == parse_plan(PLAN).schema
    assert plan.digest == h("plan", canonical(tree))


def test_a_whole_run_follows_the_specification():
    cast = shared_cast(3, 8)
    tree, names = json.loads(cast.plan_text), "abc"

    def body(author, kind, context, peer=None):
        (message,) = said(cast, author, kind, peer)
        signed = framed("nearlink/1", "sign", kind.name.lower(), author, context, message.body)
        cast.plan.parties[author].key.verify(message.signature, signed)
        return message.body

    def manifest(rows, chunks):
        digests = b"".join(hashlib.sha256(chunk.body).digest() for chunk in chunks)
        return struct.pack(">II", rows, sum(len(chunk.body) for chunk in chunks) // rows) + digests

    p = h("plan", canonical(tree))
    t1 = h("t1", p, *(body(name, Kind.OFFER, p) for name in names))
    shares = {name: body(name, Kind.SHARE, t1) for name in names}
    t2 = h("t2", t1, *shares.values())

    c = KeyAgreement(cast.plan, "c", simulated_party_seed(cast.seed, "c"))
    private = hpke.MLKEM768X25519PrivateKey(*c._private_keys())
    suite = hpke.Suite(hpke.KEM.MLKEM768_X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
    secrets = [
        suite.decrypt(
            shares[name][32 + 1168 :], private, framed("nearlink/1", "share", t1, name, "c")
        )
        for name in "ab"
    ] + [c.secret()]
    master = master_of(tree, secrets)
    probe = probe_digest(cast.plan.schema, lambda *labels: key(master, *labels))

    for name, secret in zip(names, secrets, strict=True):
        assert shares[name][:32] == h("commitment", t1, name, secret)
        content = framed("nearlink/1", "confirm", t2, probe)
        proof = hmac.digest(key(master, "confirm", name), content, "sha256")
        assert body(name, Kind.CONFIRM, t2) == proof
        sent = body(name, Kind.MANIFEST, t2)
        assert sent == manifest(8, said(cast, name, Kind.CLKS))
        m = h("manifest", t2, name, sent)
        released = body(LINKAGE_UNIT, Kind.RELEASE, m, name)
        assert released == manifest(8, said(cast, LINKAGE_UNIT, Kind.IDS, name))
        assert body(name, Kind.RECEIPT, h("release", m, name, released)) == b""

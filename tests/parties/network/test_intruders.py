"""Bad clients of a real linkage unit, on loopback. The honest parties then finish as usual."""

import json
import socket
import ssl
from contextlib import ExitStack, suppress

import pytest

from nearlink.core.errors import RunError
from nearlink.parties.network.tls import Pins
from nearlink.parties.network.transport import MAX_STRANGERS
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.protocol.plan import parse_plan
from nearlink.protocol.wire.frames import Kind, Message, from_frame, to_frame
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from support.machines import said
from support.real_run import PATIENCE, RealRun, reserved_address, wait_until


@pytest.fixture
def run(tmp_path):
    """The linkage unit and custodian b are up, and waiting for a."""
    with reserved_address() as address:
        run = RealRun(tmp_path, address)
        honest = run.start(LINKAGE_UNIT), run.start("b")
        wait_until(lambda: any(entry.type == "offer" for entry in run.transcript(LINKAGE_UNIT)))
        yield run
        run.finish(*honest, "a")


def connect(run, context):
    return context.wrap_socket(socket.create_connection(run.address, PATIENCE))


def context_of(run, key_file):
    return Pins(key_file, [run.plan.linkage_unit], server=False).context


def refusal_of(run, data):
    with connect(run, context_of(run, run.folders["a"].key_file("a"))) as client:
        client.sendall(data)
        socket.socket.shutdown(client, socket.SHUT_WR)  # Under TLS, which can still read.
        with client.makefile("rb") as replies:
            while True:
                prefix = replies.read(4)
                message = from_frame(prefix + replies.read(int.from_bytes(prefix)))
                if message.kind == Kind.REFUSAL:
                    assert replies.read() == b""
                    return json.loads(message.body)["reason"]


def test_bad_frames_from_a_custodian_are_refused(run):
    hello = to_frame(Message(Kind.HELLO, "a", run.plan.digest))
    assert refusal_of(run, b"\x7f\xff\xff\xff") == "oversized"
    assert refusal_of(run, hello[:4] + b"\x02" + hello[5:]) == "version"
    assert refusal_of(run, to_frame(Message(Kind.HELLO, "b", run.plan.digest))) == "impostor"
    assert refusal_of(run, hello + to_frame(said(run.cast, "b", Kind.OFFER)[0])) == "impostor"
    assert refusal_of(run, hello + to_frame(said(run.cast, "a", Kind.CLKS)[0])) == "order"
    assert refusal_of(run, hello[:-5]) == "truncated"


def test_strangers_get_no_further_than_the_handshake(run):
    folder = PartyFolder(run.root / "stranger")
    stranger = folder.create_identity("a")
    anonymous = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anonymous.check_hostname, anonymous.verify_mode = False, ssl.CERT_NONE
    old = context_of(run, run.folders["a"].key_file("a"))
    old.minimum_version = old.maximum_version = ssl.TLSVersion.TLSv1_2
    for context in (context_of(run, folder.key_file("a")), anonymous, old):
        with pytest.raises(ssl.SSLError, match="ALERT"), connect(run, context) as client:
            client.recv(1)

    tree = json.loads(run.cast.plan_text)
    tree["custodians"][0] = stranger.party.pem
    genuine, run.folders["a"] = run.folders["a"], folder
    with pytest.raises(RunError, match="do not accept each other's certificates"):
        run.start("a", plan=parse_plan(json.dumps(tree).encode())).result(PATIENCE)
    run.folders["a"] = genuine
    assert "a" not in {entry.peer for entry in run.transcript(LINKAGE_UNIT)}


@pytest.mark.parametrize("other_unit", [False, True])
def test_a_custodian_with_another_plan_is_told_so(run, other_unit):
    tree = json.loads(run.cast.plan_text) | {"run_id": "0" * 32}
    if other_unit:
        tree["linkage_unit"] = PartyFolder(run.root / "x").create_identity(LINKAGE_UNIT).party.pem
    words = "do not accept each other's" if other_unit else "a holds a different plan"
    with pytest.raises(RunError, match=words):
        run.start("a", plan=parse_plan(json.dumps(tree).encode())).result(PATIENCE)


def test_idle_connections_are_bounded_and_do_not_lock_out_a_custodian(run, monkeypatch):
    monkeypatch.setattr("nearlink.parties.network.tls.HANDSHAKE_SECONDS", 2 * PATIENCE)
    monkeypatch.setattr("nearlink.parties.network.tls.SILENCE_SECONDS", 2 * PATIENCE)
    with ExitStack() as stack:
        idle = [
            stack.enter_context(socket.create_connection(run.address, PATIENCE))
            for _ in range(MAX_STRANGERS + 10)
        ]
        for pushed_out in idle[:10]:
            with suppress(ConnectionResetError):
                assert pushed_out.recv(1) == b""
        assert refusal_of(run, b"\xff" * 4) == "oversized"

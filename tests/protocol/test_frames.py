from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.frames import (
    SIGNED,
    Kind,
    Message,
    announced_length,
    from_frame,
    to_frame,
)

ACK = to_frame(Message(Kind.ACK, "a", index=258))


def with_length(rest):
    return len(rest).to_bytes(4, "big") + rest


def test_the_layout_is_frozen():
    assert ACK.hex(" ") == "00 00 00 08 01 0a 00 00 01 02 01 61"
    offer = Message(Kind.OFFER, "ab", b"key", signature=b"s" * 64)
    assert to_frame(offer) == b"\0\0\0\x4c\x01\x03\0\0\0\0\x02ab" + b"s" * 64 + b"key"


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_survives_the_wire(kind):
    message = Message(kind, "St.Mary_s-2", signature=bytes(64) if kind in SIGNED else b"")
    assert from_frame(to_frame(message)) == message


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (b"", "truncated"),
        (ACK[:-1], "truncated"),
        (ACK + b"x", "malformed"),
        (b"\xff\xff\xff\xff", "oversized"),
        (b"GET / HTTP/1.1\r\n", "oversized"),
        (with_length(b""), "malformed"),
        (with_length(b"\x02"), "version"),
        (with_length(b"\x01\x63\0\0\0\0\x01a"), "malformed"),
        (with_length(b"\x01\x03\0\0\0\0\x01a" + bytes(63)), "malformed"),
        (to_frame(Message(Kind.BYE, "a\x1b[2J")), "malformed"),
        (to_frame(Message(Kind.BYE, "a", b"body")), "malformed"),
        (to_frame(Message(Kind.HELLO, "a", index=1)), "malformed"),
    ],
)
def test_a_bad_frame_is_refused_with_its_reason(frame, reason):
    with pytest.raises(RefusedError) as caught:
        from_frame(frame)
    assert caught.value.reason == reason


def test_a_length_is_refused_before_its_frame_is_read():
    assert announced_length((4 << 20).to_bytes(4, "big")) == 4 << 20
    with pytest.raises(RefusedError):
        announced_length((5 << 20).to_bytes(4, "big"))


_plausible = st.builds(
    lambda kind, index, name, rest: with_length(
        bytes([1, kind, 0, 0, 0, index, len(name)]) + name + rest
    ),
    st.integers(0, 16),
    st.integers(0, 1),
    st.just(b"a") | st.binary(max_size=3),
    st.binary(max_size=100),
)


@given(st.binary() | st.binary().map(with_length) | _plausible)
def test_arbitrary_bytes_are_refused_or_read_exactly(frame):
    with suppress(RefusedError):
        assert to_frame(from_frame(frame)) == frame


def test_a_message_does_not_show_its_body():
    assert "secret" not in repr(Message(Kind.CLKS, "a", b"secret"))

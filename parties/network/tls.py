"""TLS 1.3 between parties that know each other's certificates.

asyncio's own TLS drops the alert when it rejects a client, who then cannot tell a refusal from
a crash and would retry for ever. So the `ssl` module is driven through memory here.
"""

import asyncio
import ssl
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from nearlink.protocol.wire.identity import Party

HANDSHAKE_SECONDS = 20.0
SILENCE_SECONDS = 30.0
_CLOSING_SECONDS = 2.0
_READ_BYTES = _WRITE_BYTES = 1 << 18
"""Pieces that stay in the processor's cache from one copy to the next."""
_T = TypeVar("_T")


class Pins:
    """Our key, and the only certificates that we accept."""

    def __init__(self, key_file: Path, peers: Iterable[Party], *, server: bool) -> None:
        self.server = server
        self.names = {peer.der: peer.name for peer in peers}
        # A bare context trusts no system CA and ignores SSLKEYLOGFILE.
        self.context = ssl.SSLContext(
            ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT
        )
        self.context.minimum_version = ssl.TLSVersion.TLSv1_3
        self.context.check_hostname = False
        self.context.verify_mode = ssl.CERT_REQUIRED
        self.context.load_cert_chain(key_file)
        self.context.load_verify_locations(cadata=b"".join(self.names))
        if server:
            self.context.num_tickets = 0


def is_authentication_failure(error: BaseException) -> bool:
    reason = str(getattr(error, "reason", ""))
    return isinstance(error, ssl.SSLCertVerificationError) or (
        isinstance(error, ssl.SSLError) and ("CERTIFICATE" in reason or "UNKNOWN_CA" in reason)
    )


class TlsStream(asyncio.BufferedProtocol):
    """What arrives goes straight to the decrypter, since a StreamReader would copy it thrice."""

    _transport: asyncio.Transport

    def __init__(self, pins: Pins) -> None:
        self._pins = pins
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = pins.context.wrap_bio(self._incoming, self._outgoing, pins.server)
        self._buffer = memoryview(bytearray(_READ_BYTES))
        self._arrived = asyncio.Event()
        self._closed = self._ended = False

    @classmethod
    async def open(cls, pins: Pins, **where: Any) -> "TlsStream":
        stream = cls(pins)
        loop = asyncio.get_running_loop()
        await loop.create_connection(lambda: stream, **where)
        return stream

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._incoming.write(self._buffer[:nbytes])
        self._arrived.set()
        if self._incoming.pending > 2 * _READ_BYTES:
            self._transport.pause_reading()

    def eof_received(self) -> bool:
        self.connection_lost(None)
        return True  # Our last words may be still to send.

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended = True
        self._arrived.set()

    @property
    def unsent_bytes(self) -> int:
        return self._transport.get_write_buffer_size()

    async def handshake(self) -> str:
        """The peer's name, which comes from its certificate's bytes and not from its subject."""
        async with asyncio.timeout(HANDSHAKE_SECONDS):
            await self._drive(self._tls.do_handshake)
        name = self._pins.names.get(self._tls.getpeercert(binary_form=True) or b"")
        if name is None:
            raise ssl.SSLCertVerificationError("the certificate is not in the plan")
        return name

    async def read_into(self, room: memoryview) -> None:
        """Fill it."""
        filled, size = 0, len(room)

        def decrypt() -> None:
            nonlocal filled
            while filled < size:
                # Given a buffer, it returns a count.
                count: Any = self._tls.read(size - filled, room[filled:])
                if not count:
                    raise ConnectionResetError("the connection was closed")
                filled += count

        await self._drive(decrypt)

    def write(self, data: bytes) -> None:
        """A failure here shows itself to whoever is reading."""
        view = memoryview(data)
        for start in range(0, len(view), _WRITE_BYTES):
            with suppress(ssl.SSLError):
                self._tls.write(view[start : start + _WRITE_BYTES])
            self._flush()

    async def close(self) -> None:
        """Closing with unread input would reset the connection and lose our last words."""
        self._closed = True
        try:
            with suppress(OSError):
                async with asyncio.timeout(_CLOSING_SECONDS):
                    self._transport.write_eof()
                    while True:
                        self._incoming.read()
                        await self._more()
        finally:
            self.abort()

    def abort(self) -> None:
        self._transport.abort()

    async def _drive(self, operation: Callable[[], _T]) -> _T:
        while True:
            try:
                return operation()
            except ssl.SSLWantReadError:
                pass
            finally:
                self._flush()
            async with asyncio.timeout(SILENCE_SECONDS):
                await self._more()

    async def _more(self) -> None:
        if self._ended:
            raise ConnectionResetError("the connection was closed")
        self._arrived.clear()
        self._transport.resume_reading()
        await self._arrived.wait()

    def _flush(self) -> None:
        data = self._outgoing.read()
        if data and not self._closed and not self._transport.is_closing():
            self._transport.write(data)

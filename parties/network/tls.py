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
_READ_BYTES, _RECORD_BYTES = 1 << 18, 1 << 14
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


class TlsStream:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, pins: Pins
    ) -> None:
        self._reader, self._writer, self._pins = reader, writer, pins
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = pins.context.wrap_bio(self._incoming, self._outgoing, pins.server)
        self._closed = False

    @classmethod
    async def open(cls, pins: Pins, **where: Any) -> "TlsStream":
        return cls(*await asyncio.open_connection(**where, limit=_READ_BYTES), pins)

    @property
    def unsent_bytes(self) -> int:
        return self._writer.transport.get_write_buffer_size()

    async def handshake(self) -> str:
        """The peer's name, which comes from its certificate's bytes and not from its subject."""
        async with asyncio.timeout(HANDSHAKE_SECONDS):
            await self._drive(self._tls.do_handshake)
        name = self._pins.names.get(self._tls.getpeercert(binary_form=True) or b"")
        if name is None:
            raise ssl.SSLCertVerificationError("the certificate is not in the plan")
        return name

    async def read(self, count: int) -> bytes:
        """Exactly so many bytes."""
        records: list[bytes] = []

        def decrypt() -> None:
            nonlocal count
            while count:
                if not (record := self._tls.read(min(count, _RECORD_BYTES))):
                    raise ConnectionResetError("the connection was closed")
                records.append(record)
                count -= len(record)

        await self._drive(decrypt)
        return b"".join(records)

    def write(self, data: bytes) -> None:
        """A failure here shows itself to whoever is reading."""
        with suppress(ssl.SSLError):
            self._tls.write(data)
        self._flush()

    async def close(self) -> None:
        """Closing with unread input would reset the connection and lose our last words."""
        self._closed = True
        try:
            with suppress(OSError):
                async with asyncio.timeout(_CLOSING_SECONDS):
                    self._writer.write_eof()
                    while await self._reader.read(_READ_BYTES):
                        pass
        finally:
            self.abort()

    def abort(self) -> None:
        self._writer.transport.abort()

    async def _drive(self, operation: Callable[[], _T]) -> _T:
        while True:
            try:
                return operation()
            except ssl.SSLWantReadError:
                pass
            finally:
                self._flush()
            async with asyncio.timeout(SILENCE_SECONDS):
                data = await self._reader.read(_READ_BYTES)
            if not data:
                raise ConnectionResetError("the connection was closed")
            self._incoming.write(data)

    def _flush(self) -> None:
        data = self._outgoing.read()
        if data and not self._closed and not self._writer.is_closing():
            self._writer.write(data)

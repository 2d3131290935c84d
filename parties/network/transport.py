"""Connections between parties: dialling, listening, and frames in and out."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from nearlink.core.errors import InputError, RunError
from nearlink.parties.network.address import Address
from nearlink.parties.network.tls import (
    HANDSHAKE_SECONDS,
    Pins,
    TlsStream,
    is_authentication_failure,
)
from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.frames import LENGTH_BYTES, announced_length

MAX_STRANGERS = 64
"""Connections that have not yet proved who they are. A new one pushes out the oldest."""

_FRAME_SECONDS = 300.0
_MAX_UNSENT_BYTES = 16 << 20
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 2.0


class Connection:
    """An authenticated peer."""

    def __init__(self, peer: str, stream: TlsStream) -> None:
        self.peer = peer
        self.stream = stream
        self._buffer = bytearray(LENGTH_BYTES)

    async def read_frame(self) -> memoryview:
        """It is good until the next is read."""
        room = memoryview(self._buffer)
        await self.stream.read_into(room[:1])
        try:
            async with asyncio.timeout(_FRAME_SECONDS):
                await self.stream.read_into(room[1:LENGTH_BYTES])
                end = LENGTH_BYTES + announced_length(room[:LENGTH_BYTES])
                if end > len(room):
                    self._buffer = self._buffer.ljust(end)
                    room = memoryview(self._buffer)
                await self.stream.read_into(room[LENGTH_BYTES:end])
                return room[:end]
        except ConnectionResetError:
            raise RefusedError("truncated") from None

    def send_frame(self, *pieces: bytes) -> None:
        if self.stream.unsent_bytes > _MAX_UNSENT_BYTES:
            self.stream.abort()  # The peer keeps asking and does not read.
        else:
            for piece in pieces:
                self.stream.write(piece)


Converse: TypeAlias = Callable[[Connection], Awaitable[None]]
"""Uses a connection until it is finished with. An OSError means that the connection broke."""


def listening_socket(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"Cannot listen on {address}: {cause}. Choose another --listen.") from None


async def serve(listener: socket.socket, pins: Pins, converse: Converse) -> None:
    """Accept connections until cancelled, keeping the newest from each peer."""
    strangers: dict[TlsStream, None] = {}
    known: dict[str, TlsStream] = {}

    async def attend(stream: TlsStream) -> None:
        try:
            peer = await stream.handshake()
            strangers.pop(stream, None)
            if peer in known:
                known[peer].abort()
            known[peer] = stream
            await converse(Connection(peer, stream))
        except OSError:
            pass
        finally:
            await stream.close()
            strangers.pop(stream, None)

    listener.setblocking(False)
    async with asyncio.TaskGroup() as tasks:
        try:
            while True:
                try:
                    accepted, _ = await asyncio.get_running_loop().sock_accept(listener)
                    stream = await TlsStream.open(pins, sock=accepted)
                except OSError:
                    await asyncio.sleep(_FIRST_PAUSE_SECONDS)
                    continue
                if len(strangers) >= MAX_STRANGERS:
                    oldest = next(iter(strangers))
                    del strangers[oldest]
                    oldest.abort()
                strangers[stream] = None
                tasks.create_task(attend(stream))
        finally:
            for stream in strangers:
                stream.abort()


async def dial(address: Address, pins: Pins, converse: Converse) -> None:
    """One connection, from start to end."""
    async with asyncio.timeout(HANDSHAKE_SECONDS):
        stream = await TlsStream.open(pins, host=address.host, port=address.port)
    try:
        await converse(Connection(await stream.handshake(), stream))
    finally:
        await stream.close()


async def keep_dialling(
    address: Address, pins: Pins, converse: Converse, report: Callable[[str], None]
) -> None:
    """Connect again whenever the connection ends, until cancelled."""
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            await dial(address, pins, converse)
        except OSError as error:
            if is_authentication_failure(error):
                raise RunError(
                    f"The server at {address} and this party do not accept each other's "
                    "certificates. Check the address, both clocks, and that both hold one plan."
                ) from None
            report(f"No connection to {address} ({_cause(error)}). Trying again.")
        await asyncio.sleep(pause)
        pause = min(1.5 * pause, _LONGEST_PAUSE_SECONDS)


def _cause(error: OSError) -> str:
    match error:
        case ConnectionRefusedError():
            return "nothing is listening there yet"
        case TimeoutError():
            return "no answer"
        case socket.gaierror():
            return "the name is not known"
        case ConnectionError():
            return "it was closed"
    return str(getattr(error, "reason", None) or error.strerror or error)

"""Sees what crosses the wire in a simulated run, inside TLS.

The parties have no such feature. The simulator made their identities, so it can stand between
them, showing each custodian the linkage unit's certificate and the linkage unit each custodian's.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from nearlink.parties.network.address import Address
from nearlink.parties.network.tls import Pins
from nearlink.parties.network.transport import Connection, dial, listening_socket, serve
from nearlink.protocol.plan import Plan
from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.frames import Message, from_frame


@dataclass(frozen=True)
class Crossing:
    """One frame between a custodian and the linkage unit."""

    custodian: str
    to_linkage_unit: bool
    frame: bytes = field(repr=False)

    @property
    def message(self) -> Message:
        return from_frame(self.frame)


Tap: TypeAlias = Callable[[Crossing], bytes | None]
"""Called in another thread for every frame. Bytes that it returns are sent in the frame's place."""


@contextmanager
def tapped(plan: Plan, key_files: Mapping[str, Path], unit: Address, tap: Tap) -> Iterator[Address]:
    """An address that leads to the linkage unit by way of `tap`."""

    async def forward(source: Connection, sink: Connection, custodian: str, inbound: bool) -> None:
        with suppress(OSError, RefusedError):
            while True:
                frame = bytes(await source.read_frame())
                changed = tap(Crossing(custodian, inbound, frame))
                sink.send_frame(frame if changed is None else changed)

    async def relay(near: Connection) -> None:
        async def both_ways(far: Connection) -> None:
            ways = [
                asyncio.create_task(forward(near, far, near.peer, True)),
                asyncio.create_task(forward(far, near, near.peer, False)),
            ]
            try:
                await next(asyncio.as_completed(ways))
            finally:
                for way in ways:
                    way.cancel()
                await asyncio.wait(ways)

        await dial(unit, Pins(key_files[near.peer], [plan.linkage_unit], server=False), both_ways)

    def listen() -> None:
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(serving)

    pins = Pins(key_files[plan.linkage_unit.name], plan.custodians.values(), server=True)
    with listening_socket(Address("127.0.0.1", 0)) as listener:
        loop = asyncio.new_event_loop()
        serving = loop.create_task(serve(listener, pins, relay))
        thread = threading.Thread(target=listen, daemon=True)
        thread.start()
        try:
            yield Address(*listener.getsockname())
        finally:
            loop.call_soon_threadsafe(serving.cancel)
            thread.join()
            loop.close()

"""Runs a role's state machine against the real disk, network and clock."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeAlias

from nearlink.core.base.workers import Threads
from nearlink.core.errors import RunError
from nearlink.parties.console import note
from nearlink.parties.network.transport import Connection, Converse
from nearlink.parties.storage.run_store import RunStore
from nearlink.parties.storage.transcript import Direction, Transcript
from nearlink.protocol.protocols import CLK
from nearlink.protocol.session.ledger import Effects, Task
from nearlink.protocol.session.machine import Machine
from nearlink.protocol.wire.errors import Complaint, Reason, RefusedError
from nearlink.protocol.wire.frames import Kind, Message, frame_header, from_frame, to_frame

HEARTBEAT_SECONDS = 1.0
FAREWELL_SECONDS = 5.0
"""How long a party that knows its outcome goes on trying to tell the others."""

Network: TypeAlias = Callable[[Converse], Awaitable[None]]
"""Makes connections and hands each over, until cancelled."""


class Driver:
    def __init__(
        self,
        machine: Machine,
        store: RunStore,
        transcript: Transcript,
        timeout: float,
        threads: int | None = None,
    ) -> None:
        self._machine = machine
        self._store = store
        self._transcript = transcript
        self._timeout = timeout
        self._connections: dict[str, Connection] = {}
        self._busy_peers: set[str] = set()
        self._has_job = False
        self._tasks_open = 0
        self._pool = ThreadPoolExecutor(Threads(threads).count)
        self._last_progress = time.monotonic()
        self._announced = ""
        self._last_report = ""
        self._error: BaseException | None = None
        self._stopped = asyncio.Event()

    def run(self, network: Network) -> None:
        """Return once the machine has its result. Raise if the run aborted or must wait."""
        machine = self._machine
        if not machine.has_outcome:
            for party in machine.plan.parties.values():
                party.check_dates(datetime.now(UTC))
        if not machine.settled:
            try:
                asyncio.run(self._run(network))
            except KeyboardInterrupt:
                raise RunError("Interrupted. Run the same command to resume.") from None
        if self._error and not (machine.has_outcome and machine.has_reached(machine.state)):
            raise self._error
        if failure := machine.failure:
            raise RunError(f"The run was aborted: {failure}. Find out why, then agree a new plan.")

    @property
    def _working(self) -> bool:
        return self._has_job or self._tasks_open > 0

    def report(self, line: str) -> None:
        """Say it, unless it was just said."""
        if line != self._last_report:
            self._last_report = line
            note(line)

    async def _run(self, network: Network) -> None:
        self._transcript.add_event("started", self._machine.state)
        self._apply(self._machine.start())
        tasks = [asyncio.ensure_future(job) for job in (network(self._converse), self._tick())]
        for task in tasks:
            task.add_done_callback(self._on_task_end)
        try:
            await self._stopped.wait()
        finally:
            self._stopped.set()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _on_task_end(self, task: "asyncio.Future[None]") -> None:
        if not task.cancelled():
            self._stop(task.exception())

    def _stop(self, error: BaseException | None = None) -> None:
        if not self._stopped.is_set():
            self._error = error
            self._stopped.set()

    def _handle(self, event: Callable[[], None]) -> None:
        """After any error the machine may be ahead of the disk, so it is never used again."""
        if not self._stopped.is_set():
            try:
                event()
            except Exception as error:
                self._stop(error)

    async def _converse(self, connection: Connection) -> None:
        self._handle(partial(self._on_connected, connection))
        try:
            while self._is_current(connection):
                message = from_frame(await connection.read_frame())
                if self._is_current(connection):
                    self._handle(partial(self._on_message, connection.peer, message))
                await asyncio.sleep(0)  # Buffered frames from one peer must not starve the rest.
        except RefusedError as error:
            if self._is_current(connection):
                self._handle(partial(self._on_unreadable, connection.peer, error.reason))
        finally:
            if self._is_current(connection):
                self._handle(partial(self._on_disconnected, connection.peer))

    def _is_current(self, connection: Connection) -> bool:
        return self._connections.get(connection.peer) is connection

    def _on_connected(self, connection: Connection) -> None:
        self._connections[connection.peer] = connection
        self._transcript.add_event("connected", self._machine.state, connection.peer)
        self._apply(self._machine.connected(connection.peer))

    def _on_disconnected(self, peer: str, event: str = "disconnected") -> None:
        del self._connections[peer]
        self._busy_peers.discard(peer)
        self._machine.disconnected(peer)
        self._transcript.add_event(event, self._machine.state, peer)

    def _on_unreadable(self, peer: str, reason: Reason) -> None:
        self._apply(self._machine.refuse(peer, reason))

    def _on_message(self, peer: str, message: Message) -> None:
        if message.kind != Kind.HEARTBEAT:
            self._log("received", peer, message)
            self._apply(self._machine.receive(peer, message))
        elif message.index:
            self._busy_peers.add(peer)
        else:
            self._busy_peers.discard(peer)

    def _log(self, direction: Direction, peer: str, message: Message) -> None:
        """Only under the CLK protocol do the uploaded rows hold CLKs."""
        label = "rows" if message.kind == Kind.CLKS and self._machine.plan.protocol != CLK else ""
        self._transcript.add_message(direction, peer, message, self._machine.state, label)

    def _apply(self, effects: Effects) -> None:
        self._store.commit(effects.saves, effects.forgets)
        if effects.saves or effects.moved_data:
            self._last_progress = time.monotonic()
        for state in effects.entered:
            self._transcript.add_event("entered", state)
        for peer, message in effects.sends:
            self._log("sent", peer, message)
            self._connections[peer].send_frame(frame_header(message), message.body)
        for peer, complaint in effects.hang_ups:
            self._on_disconnected(peer, "refused")
            self._on_refusal(complaint)
        if self._machine.settled:
            self._stop()
        elif not self._has_job and (job := self._machine.job()):
            self._has_job = True
            # A job may take hours, so the process must be free to exit without it.
            threading.Thread(target=self._elsewhere(job, self._end_job), daemon=True).start()
        for task in effects.tasks:
            self._tasks_open += 1
            self._pool.submit(self._elsewhere(task.work, partial(self._end_task, task)))

    def _on_refusal(self, complaint: Complaint) -> None:
        if complaint.remedy and self._machine.name in self._machine.plan.custodians:
            raise RunError(f"Refused: {complaint}. {complaint.remedy}")
        self.report(f"Dropped a connection: {complaint}.")

    def _end_job(self, results: dict[str, bytes]) -> None:
        self._has_job = False
        self._apply(self._machine.finish(results))

    def _end_task(self, task: Task, result: object) -> None:
        self._tasks_open -= 1
        self._apply(self._machine.completed(task, result))

    def _elsewhere(
        self, work: Callable[[], Any], then: Callable[[Any], None]
    ) -> Callable[[], None]:
        """For another thread to call. `then` gets the result, back in this one."""
        loop = asyncio.get_running_loop()

        def run() -> None:
            outcome: Callable[[], None]
            try:
                outcome = partial(self._handle, partial(then, work()))
            except BaseException as error:
                outcome = partial(self._stop, error)
            with suppress(RuntimeError):  # The loop has gone if the run stopped meanwhile.
                loop.call_soon_threadsafe(outcome)

        return run

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            self._handle(self._beat)

    def _beat(self) -> None:
        machine = self._machine
        for peer, connection in self._connections.items():
            busy = self._working or bool(self._busy_peers - {peer})
            connection.send_frame(to_frame(Message(Kind.HEARTBEAT, machine.name, index=int(busy))))
        if (self._working or self._busy_peers) and not machine.has_outcome:
            self._last_progress = time.monotonic()
        idle = time.monotonic() - self._last_progress
        if machine.has_outcome:
            if idle >= min(self._timeout, FAREWELL_SECONDS):
                self._stop()
            return
        awaited = ", ".join(machine.waiting_for())
        if idle >= self._timeout:
            raise RunError(
                f"Gave up after {self._timeout:g} s of waiting for {awaited}. "
                "Run the same command to resume, with a longer --timeout if need be."
            )
        status = f"Waiting for {awaited} ({machine.state})."
        if not self._working and status != self._announced:
            self._announced = status
            note(status)

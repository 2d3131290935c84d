"""The parties as child processes, none of which outlives its parent."""

import os
import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nearlink.core.base.progress import Progress
from nearlink.core.errors import InputError, NearlinkError, RunError
from nearlink.parties.network.address import Address, parse_address
from nearlink.parties.roles.supervision import LISTENING, parse_progress
from nearlink.parties.termination import uninterrupted
from nearlink.scenarios.runner.starting import Start, Started, party_starter

_ERROR = "error: "


class PartyProcesses:
    def __init__(self, start: Start, progress: Progress) -> None:
        self._start = start
        self._lifelines: list[int] = []
        """Each party's standard input. It ends when that closes, even if we are killed."""
        self._progress = progress
        self._running: dict[str, Started] = {}
        self._said: dict[str, list[str]] = {}
        self._lines: queue.SimpleQueue[tuple[str, str | None]] = queue.SimpleQueue()

    def start(self, title: str, arguments: Sequence[str]) -> None:
        self._said[title] = []
        (party_input, lifeline), (errors, party_errors) = os.pipe(), os.pipe()
        self._lifelines.append(lifeline)

        def read() -> None:
            with os.fdopen(errors, encoding="utf-8", errors="replace") as lines:
                for line in lines:
                    self._lines.put((title, line))
            self._lines.put((title, None))

        try:
            self._running[title] = self._start(arguments, party_input, party_errors)
        finally:
            os.close(party_input)
            os.close(party_errors)
        threading.Thread(target=read, daemon=True).start()

    def wait_for_listener(self) -> Address:
        for line in self._watch():
            if line.startswith(LISTENING):
                return parse_address(line.removeprefix(LISTENING).strip())
        raise RunError("The linkage unit ended without listening. Use a new folder for each run.")

    def wait(self) -> None:
        """Until all have succeeded. The first to fail raises its own error."""
        for _ in self._watch():
            pass

    def stop(self) -> None:
        for process in self._running.values():
            process.kill()
        for title in list(self._running):
            self._reap(title)
        while self._lifelines:
            os.close(self._lifelines.pop())

    def _watch(self) -> Iterator[str]:
        while self._running:
            title, line = self._lines.get()
            if line is None:
                if status := self._reap(title):
                    raise self._failure(title, status)
            elif update := parse_progress(line):
                step, done, total = update
                self._progress(f"{title}: {step[:1].lower()}{step[1:]}", done, total)
            else:
                self._said[title].append(line)
                yield line

    def _reap(self, title: str) -> int:
        return self._running.pop(title).wait()

    def _failure(self, title: str, status: int) -> NearlinkError:
        if status < 0:
            return RunError(
                f"{title} was killed by signal {-status}, perhaps for lack of memory. "
                "Run the command again, with fewer records if so."
            )
        lines = self._said[title] or [f"It ended with status {status}."]
        marked = [index for index, line in enumerate(lines) if line.lower().startswith(_ERROR)]
        cause = "".join(lines[marked[-1] :])[len(_ERROR) :] if marked else lines[-1]
        kind = InputError if status == InputError.exit_status else RunError
        return kind(f"{title}: {cause.strip()}")


@contextmanager
def party_processes(progress: Progress) -> Iterator[PartyProcesses]:
    with party_starter() as start:
        processes = PartyProcesses(start, progress)
        try:
            yield processes
        finally:
            with uninterrupted():
                processes.stop()

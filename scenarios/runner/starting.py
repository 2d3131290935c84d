"""Starting a party's program: by a fork on Linux, and afresh where forking is unsafe."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeAlias

from nearlink.core.errors import RunError
from nearlink.parties.roles.fork_server import FORK_SERVER
from nearlink.parties.roles.supervision import SUPERVISED

# -P keeps a user's own random.py, say, from being imported out of the working folder.
PARTY_COMMAND = (sys.executable, "-P", "-m", "nearlink.parties")
FORKS = sys.platform == "linux"


@dataclass(frozen=True)
class Started:
    kill: Callable[[], None]
    wait: Callable[[], int]


Start: TypeAlias = Callable[[Sequence[str], int, int], Started]
"""Takes the arguments, and the descriptors of the party's standard input and standard error."""

_loading: list[Start] = []


@contextmanager
def party_starter() -> Iterator[Start]:
    """Enter it early, and the libraries load while this process does other work."""
    if _loading or not FORKS:
        yield _loading.pop() if _loading else _start_afresh
        return
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours:
        with theirs:
            server = _popen([FORK_SERVER], theirs.fileno(), None)
        try:
            yield _Forker(ours).start
        finally:
            server.kill()
            server.wait()


@contextmanager
def head_start() -> Iterator[None]:
    """Begin loading now, for the next `party_starter`."""
    with party_starter() as start:
        _loading.append(start)
        try:
            yield
        finally:
            _loading.clear()


def _popen(arguments: Sequence[str], stdin: int, stderr: int | None) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*PARTY_COMMAND, *arguments],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        env={**os.environ, SUPERVISED: "1", "PYTHONIOENCODING": "utf-8:backslashreplace"},
        start_new_session=True,  # Ctrl-C comes to us alone, and we stop them.
    )


def _start_afresh(arguments: Sequence[str], stdin: int, stderr: int) -> Started:
    process = _popen(arguments, stdin, stderr)
    return Started(process.kill, process.wait)


class _Forker:
    def __init__(self, server: socket.socket) -> None:
        self._server = server

    def start(self, arguments: Sequence[str], stdin: int, stderr: int) -> Started:
        pid = self._ask(json.dumps(list(arguments)), [stdin, stderr])
        if pid is None:
            raise RunError("The process that starts the parties has died. Run the command again.")

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

        def wait() -> int:
            status = self._ask(str(pid), [])
            return -signal.SIGKILL if status is None else status

        return Started(kill, wait)

    def _ask(self, request: str, streams: list[int]) -> int | None:
        """None if the server has gone."""
        with suppress(OSError, ValueError):
            socket.send_fds(self._server, [request.encode()], streams)
            return int(self._server.recv(32))
        return None

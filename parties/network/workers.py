"""Threads in this process, or a Dask cluster."""

import asyncio
import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from typing import Any

from nearlink.core.base.workers import Result, Shared, Task, Threads, Workers
from nearlink.core.errors import InputError, RunError

_CONNECT_SECONDS = 15
_SILENT_SECONDS = 30
"""How long to wait for a sign of any worker. Dask restarts a dead one well within it."""
_SHARE_TO_WAIT, _SHARE_TO_CLOSE = 0.6, 0.2  # Of --timeout.
_POLL_SECONDS = 0.5


def check_workers(threads: int | None, scheduler: str | None, timeout: float = math.inf) -> None:
    """Refuse at the start what `open_workers` would refuse after the uploads.

    The cluster's workers may still join later.
    """
    _check_threads(threads)
    if scheduler is not None:
        try:
            with _connected(scheduler, timeout):
                pass
        except RunError as error:
            raise InputError(str(error)) from None


@contextmanager
def open_workers(
    threads: int | None, scheduler: str | None, timeout: float = math.inf
) -> Iterator[Workers]:
    """A cluster that falls silent gives an error within `timeout` seconds."""
    _check_threads(threads)
    if scheduler is None:
        yield Threads(threads)
        return
    with _connected(scheduler, timeout) as client:
        cluster = _Cluster(client, min(_SILENT_SECONDS, _SHARE_TO_WAIT * timeout))
        if not cluster.wait_for_worker():
            raise RunError(f"No worker has joined {scheduler}. Start `dask worker`.")
        yield cluster


def _check_threads(threads: int | None) -> None:
    if threads is not None and threads < 1:
        raise InputError(f"--threads must be at least 1, not {threads}.")


@contextmanager
def _connected(scheduler: str, timeout: float) -> Iterator[Any]:
    if not scheduler.strip():  # Dask would start a cluster of its own.
        raise InputError("--scheduler is empty. Give an address such as tcp://127.0.0.1:8786.")
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs Dask. Install it with: pip install ".[dask]"') from None
    dask: Any = distributed
    seconds = min(_CONNECT_SECONDS, timeout)
    try:
        asyncio.run(asyncio.wait_for(_greet(dask, scheduler, seconds), seconds))
        client = dask.Client(scheduler, timeout=seconds, set_as_default=False)
    except Exception as error:  # Whatever answers at a wrong address decides what is raised.
        cause = str(error).rstrip(".") or "no scheduler answers"
        raise RunError(
            f"Cannot use the Dask scheduler at {scheduler}: {cause}. "
            "Check --scheduler, and that `dask scheduler` is running there."
        ) from None
    try:
        yield client
    finally:
        with suppress(OSError):
            client.close(timeout=min(_CONNECT_SECONDS, _SHARE_TO_CLOSE * timeout))


async def _greet(dask: Any, scheduler: str, seconds: float) -> None:
    """Dask's client waits for ever on another kind of server that accepts and says nothing."""
    security = dask.Security().get_connection_args("client")
    async with dask.rpc(scheduler, timeout=seconds, connection_args=security) as server:
        if (kind := (await server.identity())["type"]) != "Scheduler":
            raise ValueError(f"it is a {kind}")


def _unwrap(box: "_Box") -> Any:
    return box.content


class _Box:
    """Dask looks inside tuples and lists for tasks, and leaves other objects alone."""

    def __init__(self, content: Any) -> None:
        self.content = content


class _Cluster:
    def __init__(self, client: Any, patience: float) -> None:
        self._client = client
        self._patience = patience
        self._sent: tuple[Any, Any] = (None, None)

    @property
    def count(self) -> int:
        return max(1, sum(worker["nthreads"] for worker in self._workers()))

    def wait_for_worker(self) -> bool:
        deadline = time.monotonic() + self._patience
        while not self._workers():
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_SECONDS)
        return True

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[Result]:
        if self._sent[0] is not shared:
            # Scattered data dies with its worker. A task's input stays with the scheduler.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                self._sent = (shared, self._client.submit(_unwrap, _Box(shared), pure=False))
        with _explained():
            pending = [self._client.submit(function, self._sent[1], t, pure=False) for t in tasks]
        while pending:
            with _explained():
                result = self._result(pending.pop(0))
            yield result

    def _result(self, future: Any) -> Any:
        """A task may take any time, so long as some worker is heard from."""
        fetch = self._client.gather(future, asynchronous=True)
        fetched = asyncio.run_coroutine_threadsafe(fetch, self._client.loop.asyncio_loop)
        heard: set[float] = set()
        deadline = time.monotonic() + self._patience
        while not wait([fetched], _POLL_SECONDS).done:
            # The scheduler lists a frozen worker for minutes, but its heartbeats stop.
            beats = {worker["last_seen"] for worker in self._workers()}
            if heard and beats - heard:
                deadline = time.monotonic() + self._patience
            heard = beats or heard
            if time.monotonic() > deadline:
                fetched.cancel()
                raise RunError(
                    f"No Dask worker has been heard from for {self._patience:g} s. "
                    "Start `dask worker` again, then run the same command."
                )
        return fetched.result()

    def _workers(self) -> list[dict[str, Any]]:
        client = self._client
        with _explained():
            state = client.sync(client.scheduler.identity, callback_timeout=self._patience)
        return list(state["workers"].values())


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RunError:
        raise
    except Exception as error:
        raise RunError(
            f"The Dask cluster failed ({type(error).__name__}). Check that its scheduler and "
            "workers are up and have this version of nearlink, then run the command again."
        ) from error

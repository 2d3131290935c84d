"""Threads in this process, or a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nearlink.core.base.workers import Result, Shared, Task, Threads, Workers
from nearlink.core.errors import InputError, RunError

_CONNECT_SECONDS = 15


@contextmanager
def open_workers(threads: int | None, scheduler: str | None) -> Iterator[Workers]:
    if threads is not None and threads < 1:
        raise InputError(f"--threads must be at least 1, not {threads}.")
    if scheduler is None:
        yield Threads(threads)
        return
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs Dask. Install it with: pip install ".[dask]"') from None
    dask: Any = distributed
    try:
        client = dask.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise RunError(f"Cannot use the Dask scheduler at {scheduler}: {error}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise RunError(f"No worker has joined {scheduler}. Start `dask worker`.") from None
        yield _Cluster(client)


def _unwrap(box: "_Box") -> Any:
    return box.content


class _Box:
    """Dask looks inside tuples and lists for tasks, and leaves other objects alone."""

    def __init__(self, content: Any) -> None:
        self.content = content


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: tuple[Any, Any] = (None, None)

    @property
    def count(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[Result]:
        if self._sent[0] is not shared:
            # Scattered data dies with its worker. A task's input stays with the scheduler.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                self._sent = (shared, self._client.submit(_unwrap, _Box(shared), pure=False))
        pending = [self._client.submit(function, self._sent[1], task, pure=False) for task in tasks]
        while pending:
            try:
                yield pending.pop(0).result()
            except Exception as error:
                raise RunError(
                    f"The Dask cluster failed ({type(error).__name__}). Check that its workers "
                    "are up and have this version of nearlink, then run the command again."
                ) from error

"""Ending on a signal without leaving work half done, or secrets on the disk."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

_ENDINGS = [signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Terminated(SystemExit):
    pass


@contextmanager
def tidy_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the stack as Ctrl-C does, unless the program handles them."""
    unhandled = [number for number in _ENDINGS if signal.getsignal(number) == signal.SIG_DFL]
    with _handling(unhandled, _unwind):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C, SIGTERM and SIGHUP take effect when the block has ended."""
    # A handler that Python did not install is None, and could not be put back.
    numbers = [n for n in (signal.SIGINT, *_ENDINGS) if signal.getsignal(n) is not None]
    caught: list[int] = []
    try:
        with _handling(numbers, lambda number, _: caught.append(number)):
            yield
    finally:
        for number in caught:
            signal.raise_signal(number)


def _unwind(number: int, _: object) -> None:
    # A terminal that closes hangs up twice, and the second must not cut the tidying short.
    pending = sys.exception()
    while pending and not isinstance(pending, _Terminated):
        pending = pending.__context__
    if not pending:
        raise _Terminated(128 + number)


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                stack.callback(signal.signal, number, signal.getsignal(number))
                signal.signal(number, handler)
        yield

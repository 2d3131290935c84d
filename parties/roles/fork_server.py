"""Starts the simulator's parties quickly, by importing the libraries once and forking.

It never holds a file, a plan or a key, so a party inherits nothing but code. Its standard input
is a socket to the launcher, and it ends when that closes.
"""

import gc
import json
import os
import socket
import sys
from contextlib import suppress
from importlib import import_module

import typer

FORK_SERVER = "--fork-server"
LONGEST_REQUEST = 1 << 20

# A fork copies no thread, and leaves any lock that one held shut for ever. Polars and its
# allocator start threads on import, so each party imports it afterwards. OpenBLAS stops its own.
PRELOADED = (
    "nearlink.parties.roles.linkage_unit",
    "nearlink.protocol.clk.custodian",
    "nearlink.protocol.clk.linkage_unit",
    "nearlink.protocol.sealed.custodian",
    "nearlink.protocol.sealed.linkage_unit",
    "nearlink.core.matching.link",
    "nearlink.core.encoding.bloom",
    "anyascii",
    "charset_normalizer",
    "rapidfuzz",
    "numpy.ma",  # NumPy would load these on first use, in each party.
    "numpy.random",
    "numba.np.arrayobj",  # And numba these, for compiled code that makes arrays.
    "numba.cpython.unicode",
    "numba.cpython.charseq",
)


def preload() -> None:
    gc.disable()  # Imports make many objects and no garbage.
    sys.modules["polars"] = None  # type: ignore[assignment]  # Whatever needs it must wait.
    for module in PRELOADED:
        with suppress(ModuleNotFoundError):
            import_module(module)
    del sys.modules["polars"]
    import_module("nearlink.core.base.compiled").load_runtime()
    _parse_nothing()
    gc.freeze()
    gc.enable()


def _parse_nothing() -> None:
    """typer loads its validators when it first parses an option."""

    def command(option: int = 0) -> None: ...

    app = typer.Typer()
    app.command()(command)
    app([], standalone_mode=False)


def serve_forks() -> None:
    """Returns only in a new party, with its arguments in `sys.argv`.

    A request is a party's arguments, which gets its process id, or an id, which gets its status.
    """
    from setproctitle import setproctitle

    preload()
    with socket.socket(fileno=os.dup(0)) as launcher:
        while True:
            request, streams, _, _ = socket.recv_fds(launcher, LONGEST_REQUEST, 2)
            if not request:
                os._exit(0)
            if not streams:
                answer = os.waitstatus_to_exitcode(os.waitpid(int(request), 0)[1])
            elif not (answer := os.fork()):
                break
            for stream in streams:
                os.close(stream)
            launcher.send(str(answer).encode())
    for stream, standard in zip(streams, (0, 2), strict=True):
        os.dup2(stream, standard)
        os.close(stream)
    sys.argv[1:] = json.loads(request)
    setproctitle(" ".join(["nearlink.parties", *sys.argv[1:]]))

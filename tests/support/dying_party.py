"""Runs a party's real command over and over, with SIGKILL at every commit to its run store.

One life ends just before its first commit, the next just after it, with nothing sent. Each life
is a fork of this process, which saves importing everything again. It prints where it died.
"""

import gc
import os
import signal
import sys
from importlib import import_module

from numba.core.registry import cpu_target

from nearlink.parties import __main__ as program
from nearlink.parties.network import transport
from nearlink.parties.roles import driver
from nearlink.parties.storage.run_store import RunStore


def live(die_before):
    commit = RunStore.commit

    def fatal_commit(store, saves, forgets=()):
        if not saves:
            commit(store, saves, forgets)
            return
        if not die_before:
            commit(store, saves, forgets)
        for name in saves:
            if name.startswith("state/") and not die_before:
                print("killed in", name.removeprefix("state/"), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)

    RunStore.commit = fatal_commit
    program.main()


if __name__ == "__main__":
    import_module(f"nearlink.parties.roles.{sys.argv[1].replace('-', '_')}")
    for module in ("clk.custodian", "sealed.custodian", "sealed.linkage_unit"):
        import_module(f"nearlink.protocol.{module}")
    cpu_target.target_context.refresh()  # Numba's slow start, once and not in every life.
    transport._LONGEST_PAUSE_SECONDS = 0.05
    driver.FAREWELL_SECONDS = 1
    gc.freeze()
    for life in range(500):
        if (child := os.fork()) == 0:
            live(die_before=life % 2 == 0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != -signal.SIGKILL:
            sys.exit(status)
    sys.exit("It never finished.")

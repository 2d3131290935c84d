"""A party of the first release, on a run store that the release makes. Its modules are imported.

Arguments: the party's name, its seed, the state in which it dies if any, and then its command.
"""

import os
import sys
from pathlib import Path

from nearlink.parties import __main__ as program
from nearlink.parties.party_folder import PartyFolder, read_plan
from nearlink.parties.run_store import RunStore


def die_after_entering(state):
    commit = RunStore.commit

    def fatal_commit(store, saves, forgets=()):
        commit(store, saves, forgets)
        if f"state/{state}" in saves:
            print("died in", state, flush=True)
            os._exit(0)

    RunStore.commit = fatal_commit


if __name__ == "__main__":
    name, seed, state = (sys.argv.pop(1) for _ in range(3))
    plan, folder = (Path(sys.argv[sys.argv.index(flag) + 1]) for flag in ("--plan", "--dir"))
    with PartyFolder(folder).open_run(read_plan(plan), name, bytes.fromhex(seed)):
        pass
    die_after_entering(state)
    program.main()

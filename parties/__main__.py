"""The real parties' commands alone, as `python -m nearlink.parties`."""

import atexit
import gc
import sys

from nearlink.parties.commands.custodian import custodian
from nearlink.parties.commands.identity import identity
from nearlink.parties.commands.linkage_unit import linkage_unit
from nearlink.parties.commands.plan import plan
from nearlink.parties.commands.plugin_option import with_plugins
from nearlink.parties.console import new_app, run_app
from nearlink.parties.roles.fork_server import FORK_SERVER, serve_forks
from nearlink.parties.roles.supervision import die_with_supervisor


def main() -> None:
    if sys.argv[1:] == [FORK_SERVER]:
        serve_forks()
    die_with_supervisor()
    # Collecting the libraries' objects at exit is a sixth of a small run's work. `nearlink
    # scenario` must still do it: a script may leave a file for the collector to close.
    atexit.register(gc.freeze)
    app = new_app("Run one party of a linkage.")
    for command in (identity, plan, linkage_unit, custodian):
        app.command()(with_plugins(command))
    run_app(app)


if __name__ == "__main__":
    main()

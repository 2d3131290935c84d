"""The `nearlink` command."""

import atexit
import gc
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from nearlink.commands.audit import audit
from nearlink.commands.demo import demo
from nearlink.commands.evaluate import evaluate
from nearlink.commands.generate import generate
from nearlink.commands.link import link
from nearlink.commands.scenario import SCENARIO_SETTINGS, scenario
from nearlink.commands.sweep import sweep
from nearlink.parties.commands.check import check
from nearlink.parties.commands.custodian import custodian
from nearlink.parties.commands.encode import encode
from nearlink.parties.commands.hand_over import hand_over
from nearlink.parties.commands.identity import identity
from nearlink.parties.commands.linkage_unit import linkage_unit
from nearlink.parties.commands.match import match
from nearlink.parties.commands.plan import plan
from nearlink.parties.commands.plugin_option import with_plugins
from nearlink.parties.commands.schema import schema
from nearlink.parties.console import new_app, run_app, say
from nearlink.scenarios.runner.starting import head_start

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"nearlink {version('nearlink')}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Privacy-preserving record linkage. Start with `nearlink demo`."""


def build_app() -> typer.Typer:
    app = new_app("")
    app.callback(help=_global_options.__doc__)(_global_options)
    for simulator_command in (demo, generate, link, evaluate, audit, sweep):
        app.command()(with_plugins(simulator_command))
    app.command(**SCENARIO_SETTINGS)(with_plugins(scenario))
    parties = (schema, check, identity, plan, linkage_unit, custodian, hand_over)
    for command in (*parties, encode, match):
        app.command()(with_plugins(command))
    return app


def main() -> None:
    links = sys.argv[1:2] in (["link"], ["demo"])
    if links or sys.argv[1:2] == ["match"]:
        # The collector would search the libraries' objects in vain, and again at exit.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    with head_start() if links else nullcontext():
        run_app(build_app())


if __name__ == "__main__":
    main()

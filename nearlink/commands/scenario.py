"""`nearlink scenario`: a script's keyword arguments are its flags."""

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from nearlink.commands import catalogue
from nearlink.core.errors import InputError
from nearlink.parties.console import new_app, say

# The script's own flags, --help among them, are parsed once the script is known.
SCENARIO_SETTINGS: dict[str, Any] = {
    "add_help_option": False,
    "context_settings": {"allow_extra_args": True, "ignore_unknown_options": True},
}


def scenario(context: typer.Context, name: Annotated[str, typer.Argument()] = "--help") -> None:
    """Run a scenario, or your own script. `scenario list` names them."""
    if name == "--help":
        say("Usage: nearlink scenario NAME|SCRIPT.py --out DIR [OPTIONS]")
        say("       nearlink scenario NAME --help     its options")
        say("       nearlink scenario NAME --source   its script, to copy and change\n")
    if name in ("list", "--help"):
        for title, scripts in (
            ("To run, copy and change:", catalogue.gallery()),
            ("\nOur own measurements:", catalogue.tools()),
        ):
            say(title)
            for known, script in scripts.items():
                say(f"{known:<18}{catalogue.description(script).splitlines()[0]}")
        return
    path = catalogue.script_path(name)
    if "--source" in context.args:
        say(path.read_text(encoding="utf-8").rstrip())
        return
    app = new_app("")
    command = _as_command(catalogue.load_run(path), bundled=name in catalogue.bundled())
    app.command(help=catalogue.description(path))(command)
    app(context.args, prog_name=f"nearlink scenario {name}")


def _as_command(run: Callable[..., object], bundled: bool) -> Callable[..., None]:
    def command(out: Path, **options: object) -> None:
        from nearlink.parties.storage.output_folder import locked_folder, output_folder

        for name, value in options.items():
            if isinstance(value, int) and value < 0:
                raise InputError(f"--{name.replace('_', '-')} cannot be negative.")
        if bundled:
            inputs = [value for value in options.values() if isinstance(value, Path)]
            with output_folder(out, inputs=inputs) as draft:
                run(draft, **options)
        else:  # A user's script may read or print `out`, so it gets the real one.
            with locked_folder(out):
                run(out, **options)
        if (out / "report.html").exists() and (out / "result.json").exists():
            say(json.loads((out / "result.json").read_bytes()).get("finding", ""))
            say(f"Report: {out / 'report.html'}")

    signature = inspect.signature(run, eval_str=True)
    folder = Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")]
    out = inspect.Parameter("out", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=folder)
    parameters = [out, *list(signature.parameters.values())[1:]]
    vars(command)["__signature__"] = signature.replace(parameters=parameters)
    command.__annotations__ = {p.name: p.annotation for p in parameters if p.annotation != p.empty}
    return command

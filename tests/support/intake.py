"""Small tables for the tests of reading, and the single-step commands run in this process."""

from pathlib import Path

from typer.testing import CliRunner

from nearlink.parties.commands import check, encode, match, schema
from nearlink.parties.console import new_app
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.tables.options import ReadOptions

SAMPLES = Path(__file__).resolve().parents[1] / "samples"
SECRET = "3f9a1c07be52d8846a0f71c9d3e5b2a4"


def saved(folder, content, name="people.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(source, **options):
    """Read a file as `link` does when it is given no schema."""
    reading = ReadOptions(**options)
    return load_records(source, shared_schema([source], [reading]), reading)


def contents(intake):
    positions = {
        name: (one.latitude.round(6).tolist(), one.longitude.round(6).tolist())
        for name, one in intake.records.positions.items()
    }
    return intake.ids, intake.records.text, repr(positions)


def run(*arguments):
    """Errors are raised, as `run_app` has its own tests."""
    app = new_app("")
    for command in (schema.schema, check.check, encode.encode, match.match):
        app.command()(command)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result

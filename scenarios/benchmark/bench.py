"""The same inputs for both sides, and the processes that time them."""

import base64
import compileall
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from nearlink.core.errors import RunError
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.schemas import schema_text
from nearlink.scenarios.evaluation.in_process import encode_all
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of

PEERS = ("anonlink==0.15.3", "clkhash==0.18.3", "faiss-cpu")
# clkhash has no location encoding, so both sides spell the address.
SCHEMA = preset_schema("ngram", GENERATED_FIELDS)


def python_with(packages: Sequence[str], folder: Path) -> Path:
    """A virtual environment, made on first use: the peers pin libraries older than ours."""
    python = folder.absolute() / "bin" / "python"
    if not (folder / "ready").exists():
        output_of([sys.executable, "-m", "venv", folder])
        output_of([python, "-m", "pip", "install", *packages])
        (folder / "ready").touch()
    return python


def compile_bytecode() -> None:
    """pip did this for the peers. It does not for an editable install."""
    for package in ("", ".core", ".protocol", ".parties", ".scenarios"):
        compileall.compile_dir(import_module(f"nearlink{package}").__path__[0], quiet=2)


class Bench:
    def __init__(self, scratch: Path, peers: Path) -> None:
        self._scratch = scratch
        self._peer_python = python_with(PEERS, peers)

    def clk_files(self, records: int, seed: int, preset: str = "ngram") -> list[Path]:
        tables, schema = (
            generate(records, seed=seed).tables,
            preset_schema(preset, GENERATED_FIELDS),
        )
        paths = [self._scratch / f"{preset}-{name}.json" for name in "ab"]
        encoded = encode_all([records_of(table, schema) for table in tables], schema, seed)
        for path, filters in zip(paths, encoded, strict=True):
            clks = [base64.b64encode(row.tobytes()).decode() for row in filters]
            path.write_text(json.dumps({"clks": clks}))
        return paths

    def table_and_schemas(self, records: int, seed: int) -> tuple[Path, Path, Path]:
        """A CSV file, our schema for it, and clkhash's with the same tokens and insertions."""
        table, ours, theirs = (self._scratch / name for name in ("t.csv", "s.toml", "s.json"))
        names = [field.name for field in SCHEMA.fields]
        generate(records, seed=seed).tables[0].select("id", *names).write_csv(table)
        ours.write_text(schema_text(SCHEMA))
        theirs.write_text(json.dumps(clkhash_schema(SCHEMA)))
        return table, ours, theirs

    def peer(self, cores: int, *job: object) -> float:
        script = Path(__file__).with_name("peer_jobs.py")
        return float(output_of([self._peer_python, script, *job], cores))

    def own(self, cores: int, *job: object) -> float:
        return float(output_of([sys.executable, "-m", f"{__package__}.own_jobs", *job], cores))

    def command(self, cores: int, *arguments: object) -> None:
        output_of([sys.executable, "-m", "nearlink.cli", *arguments], cores)


def wall_seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def clkhash_schema(schema: Schema) -> dict[str, object]:
    comparisons = {
        "date": {"type": "ngram", "n": 1, "positional": True},
        "category": {"type": "exact"},
    }
    features = [
        {
            "identifier": field.name,
            "format": {"type": "string", "encoding": "utf-8"},
            "hashing": {
                "comparison": comparisons.get(field.kind, {"type": "ngram", "n": 2}),
                "strategy": {"bitsPerFeature": schema.insertions(field)},
            },
        }
        for field in schema.fields
    ]
    return {
        "version": 3,
        "clkConfig": {"l": schema.length, "kdf": {"type": "HKDF"}},
        "features": [{"identifier": "id", "ignored": True}, *features],
    }


def output_of(command: Sequence[object], cores: int | None = None) -> str:
    """Where the system allows it, the process is held to its first few cores."""
    pin = None
    if cores and hasattr(os, "sched_setaffinity"):
        pin = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores])
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, preexec_fn=pin)
    if done.returncode:
        last_line = (done.stderr.strip().splitlines() or ["no message"])[-1]
        raise RunError(f"A step of the benchmark failed: {last_line}")
    return done.stdout

"""Whole runs of three real processes, and what the linkage unit receives in them."""

import base64
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from nearlink.core.errors import InputError, RunError
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.storage.transcript import read_transcript
from nearlink.protocol.keys.probe import probe_digest
from nearlink.protocol.wire.frames import Kind
from nearlink.protocol.wire.hashing import private_key
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.runner import starting
from nearlink.scenarios.runner.launcher import join_link_ids, run_parties
from nearlink.scenarios.runner.seeds import simulated_keys, simulated_party_seed
from support.real_run import PATIENCE, wait_until

pytestmark = pytest.mark.slow

SEED = 7
SCHEMA = preset_schema("standard", ("given_name", "surname", "date_of_birth", "street", "location"))
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# A custodian that hides each surname in its CLK.
LEAKY_PARTY = """
import sys
from nearlink.parties.__main__ import main
if sys.argv[1] == "custodian":
    from nearlink.parties.roles import custodian
    def encode(records, *rest, honest=custodian.encode):
        filters = honest(records, *rest)
        for row, name in zip(filters, records.text["surname"]):
            row[: len(name.encode())] = list(name.encode())
        return filters
    custodian.encode = encode
main()
"""

# A launcher whose parties never hear from each other. It says when all are connected.
STUCK_LAUNCHER = """
import signal, sys
from pathlib import Path
from nearlink.core.schema.presets import preset_schema
from nearlink.scenarios.runner.launcher import run_parties
signal.signal(signal.SIGINT, signal.default_int_handler)
files = [Path(name) for name in sys.argv[1:]]
def swallow(crossing):
    print(crossing.custodian, flush=True)
    return b""
run_parties(files, preset_schema("standard", ["surname"]), tap=swallow)
"""


@pytest.fixture(scope="module")
def people():
    people = generate(150, seed=3)
    people.tables[:] = [t.with_columns(id="patient" + t["id"]) for t in people.tables]
    return people


@pytest.fixture(scope="module")
def files(people, tmp_path_factory):
    return people.write(tmp_path_factory.mktemp("data"))


def tapped_run(files, **options):
    crossings = []
    result = run_parties(files, SCHEMA, seed=SEED, threads=1, tap=crossings.append, **options)
    return result, [crossing for crossing in crossings if crossing.to_linkage_unit]


@pytest.fixture(scope="module")
def honest(files, tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    return *tapped_run(files, keep=root / "parties", transcripts=root / "transcripts"), root


def private_values(people, plan):
    """By kind. A value under six bytes would turn up in random bits by chance."""
    keys = simulated_keys(plan, SEED)
    seeds = [simulated_party_seed(SEED, name) for name in plan.custodians]
    values = {
        "key": [keys.master, probe_digest(SCHEMA, keys.derive)]
        + [keys.derive("field", f.name, use) for f in SCHEMA.fields for use in ("hmac", "lsh")],
        "seed": seeds
        + [private_key(seed, use) for seed in seeds for use in ("share", "shuffle", "noise")],
    }
    for table in people.tables:
        for kind in (
            "id",
            "given_name",
            "surname",
            "street",
            "date_of_birth",
            "latitude",
            "longitude",
        ):
            cells = [str(cell) for cell in table[kind] if cell not in (None, "")]
            spellings = {s for c in cells for s in (c, c.lower(), c.upper(), c.replace("-", ""))}
            found = values.setdefault(kind, [])
            found += [spelling.encode() for spelling in sorted(spellings) if len(spelling) >= 6]
            if kind.endswith("itude"):
                found += [struct.pack(f"{order}d", float(c)) for c in cells for order in "<>"]
    return values


def leaks(data, values):
    def forms(value):
        return value, value.hex().encode(), base64.b64encode(value).rstrip(b"=")

    return {
        kind
        for kind, secrets in values.items()
        if any(form in data for secret in secrets for form in forms(secret))
    }


def test_the_linkage_unit_receives_no_name_id_coordinate_key_or_seed(people, honest):
    result, received, root = honest
    counted = [c for c in received if c.message.kind != Kind.HEARTBEAT]
    assert sum(len(c.frame) for c in counted) == sum(result.bytes_received.values())
    assert min(result.bytes_received.values()) > 150 * SCHEMA.row_bytes
    values = private_values(people, result.plan)
    data = b"".join(crossing.frame for crossing in received)
    assert leaks(data, values) == set()
    for kind, secrets in values.items():
        assert kind in leaks(data[:999] + secrets[-1] + data[999:], values)

    secrets = {kind: values[kind] for kind in ("key", "seed", "id", "street")}
    held = [*(root / "transcripts").iterdir(), *(root / "parties/linkage-unit/runs").glob("*/*")]
    assert leaks(b"".join(path.read_bytes() for path in held), secrets) == set()
    custodians_store = next((root / "parties/a/runs").glob("*/store.sqlite")).read_bytes()
    assert leaks(custodians_store, secrets) == {"id"}


def test_the_same_check_finds_a_custodian_that_leaks(people, files, monkeypatch):
    monkeypatch.setattr(starting, "FORKS", False)
    monkeypatch.setattr(starting, "PARTY_COMMAND", (sys.executable, "-P", "-c", LEAKY_PARTY))
    result, received = tapped_run(files)
    data = b"".join(crossing.frame for crossing in received)
    assert "surname" in leaks(data, private_values(people, result.plan))


def test_the_result_holds_the_links_and_each_partys_account(people, honest):
    result, _, root = honest
    pairs = set(zip(*result.ids.values(), strict=True))
    truth = set(zip(*people.truth_ids().values(), strict=True))
    assert list(result.ids) == ["a_id", "b_id"]
    assert len(pairs & truth) > 0.8 * max(len(pairs), len(truth))
    assert result.summary.groups == len(pairs)
    assert [report.rows for report in result.reports.values()] == [150, 150]
    sent = {
        e.digest for e in read_transcript(root / "transcripts/a.jsonl") if e.direction == "sent"
    }
    heard = read_transcript(root / "transcripts/linkage-unit.jsonl")
    assert sent == {e.digest for e in heard if (e.direction, e.peer) == ("received", "a")}


def test_the_same_seed_repeats_the_run_with_new_identities(files, honest):
    steps = []
    again = run_parties(files, SCHEMA, seed=SEED, progress=lambda step, *_: steps.append(step))
    assert again.plan.fingerprint != honest[0].plan.fingerprint
    assert (again.ids, again.link_ids) == (honest[0].ids, honest[0].link_ids)
    assert "Custodian b: encoding" in steps


def children(pid="self"):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(word) for path in lists for word in path.read_text().split()}


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@needs_proc
def test_a_custodians_bad_input_is_its_own_error_and_nobody_is_left(files, tmp_path):
    lines = files[1].read_text().splitlines(keepends=True)
    (tmp_path / "-b.csv").write_text("".join(lines + lines[1:2]))
    before = children()
    with pytest.raises(InputError, match=r"^Custodian b: .*-b\.csv.* id"):
        run_parties([files[0], tmp_path / "-b.csv"], SCHEMA)
    assert children() <= before


def test_a_party_that_is_killed_fails_the_run(files, monkeypatch):
    suicide = (sys.executable, "-c", "import os; os.kill(os.getpid(), 9)")
    monkeypatch.setattr(starting, "FORKS", False)
    monkeypatch.setattr(starting, "PARTY_COMMAND", suicide)
    with pytest.raises(RunError, match="Linkage unit was killed by signal 9"):
        run_parties(files, SCHEMA)


@needs_proc
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_parties_die_with_the_launcher(files, tmp_path, monkeypatch, ending):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    words = [sys.executable, "-P", "-c", STUCK_LAUNCHER, *files]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as launcher:
        try:
            assert launcher.stdout.readline()
            (server,) = children(launcher.pid)
            wait_until(lambda: len(children(server)) == 3)
            parties = {server, *children(server)}
        finally:
            launcher.send_signal(ending)
        launcher.wait(PATIENCE)
    wait_until(lambda: not any(map(is_alive, parties)))
    assert ending == signal.SIGKILL or not list(tmp_path.iterdir())


def test_groups_are_joined_in_order_of_ids_with_gaps():
    links = {
        "a": {"a2": "x", "a1": "y", "a3": "", "a4": "alone"},
        "b": {"b1": "x", "b2": "z", "b3": ""},
        "c": {"c1": "z", "c2": "y", "c3": "x"},
    }
    assert join_link_ids(links) == {
        "a_id": ["", "a1", "a2"],
        "b_id": ["b2", "", "b1"],
        "c_id": ["c1", "c2", "c3"],
    }


def test_the_launcher_leaves_numba_to_the_parties():
    modules = "nearlink.scenarios.runner.linking, nearlink.parties.intake.schemas"
    code = f"import sys, {modules}; print(*sys.modules)"
    assert "numba" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()

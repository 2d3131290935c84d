"""Three organisations and a linkage unit, each running its own commands, month after month."""

import csv
import json
import subprocess
import sys
from collections import defaultdict

import polars as pl
import pytest

from nearlink.parties.project.memory import CustodianMemory, parse_memory
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.transcript import read_transcript
from nearlink.scenarios.people.generator import generate
from support.command import nearlink
from support.real_run import PATIENCE, reserved_address, wait_until

pytestmark = pytest.mark.slow

CUSTODIANS = ("clinic", "registry", "school")
PEOPLE = (
    generate(400, seed=3)
    .tables[0]
    .drop("id", "latitude", "longitude")
    .unique("surname", keep="first", maintain_order=True)
    .unique("date_of_birth", keep="first", maintain_order=True)
)
# Those whom the details cannot settle, and whose details each has.
RENAMED, LOOKALIKE, DOUBLE, LEAVER = 1, 200, 201, 45
DETAILS = {("registry", RENAMED): 202, ("school", LOOKALIKE): 70, ("clinic", DOUBLE): 2}


def people_of(name, month):
    return {
        "clinic": [*range(50 + 5 * month), *range(0, 50, 3), DOUBLE],
        "registry": [RENAMED, *range(30, 80 + 5 * month)],
        "school": [*range(40, 60), LOOKALIKE, *range(80, 100 + 5 * month)],
    }[name]


def extract(name, month):
    """An id ends with its person, so that the truth can be read from it."""
    people, seen, ids = people_of(name, month), defaultdict(int), []
    for person in people:
        seen[person] += 1
        ids.append(f"{name}{seen[person]}-{person:03}")
    rows = PEOPLE[[DETAILS.get((name, person), person) for person in people]]
    rows = rows.with_columns(id=pl.Series(ids), result=pl.int_range(len(ids)) % 7)
    if name == "clinic":
        rows = rows.with_columns(chart=pl.Series([f"chart-{person:03}" for person in people]))
    return rows.reverse() if month == 1 else rows


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Project:
    def __init__(self, root):
        self.root = root
        for party in (*CUSTODIANS, "unit"):
            PartyFolder(root / party).create_identity(party)

    def plan(self, name, *flags):
        return nearlink("plan", f"--out={name}", *flags, cwd=self.root).stdout.split()[-1]

    def run_folder(self, party, plan):
        return self.root / party / "runs" / json.loads((self.root / plan).read_text())["run_id"]

    def words(self, party, plan, fingerprint, month, address):
        common = [f"--plan={plan}", f"--dir={party}"]
        if party == "unit":
            return ["linkage-unit", *common, f"--listen={address}"]
        common += [f"--fingerprint={fingerprint}", f"--connect={address}"]
        return ["custodian", f"{party}-{month}.csv", *common, f"--out={party}/{plan}.csv"]

    def run(self, plan, fingerprint, month, flags, kill=None):
        """One who is killed comes back without its flags. Returns each id's link id."""
        with reserved_address() as address:

            def start(party, *more):
                words = self.words(party, plan, fingerprint, month, address)
                program = [sys.executable, "-m", "nearlink.parties", *words, *more]
                return subprocess.Popen(program, cwd=self.root)

            # The last to start holds the others up, so the kill always comes in mid-run.
            *early, late = "unit", *CUSTODIANS
            running = {party: start(party, *flags.get(party, ())) for party in early}
            try:
                if kill:
                    log = self.run_folder(kill, plan) / "transcript.jsonl"
                    wait_until(lambda: log.exists() and b'"offer"' in log.read_bytes())
                    running[kill].kill()
                    running[kill].wait()
                    running[kill] = start(kill)
                running[late] = start(late, *flags.get(late, ()))
                assert [party.wait(PATIENCE) for party in running.values()] == [0] * 4
            finally:
                for party in running.values():
                    party.kill()
        outputs = (table(self.root / party / f"{plan}.csv") for party in CUSTODIANS)
        return {row["id"]: row["link_id"] for rows in outputs for row in rows}


def groups(key_of):
    members = defaultdict(set)
    for id_, key in key_of.items():
        members[key].add(id_)
    return {frozenset(ids) for ids in members.values()}


@pytest.mark.parametrize("protocol", ["clk", "sealed"])
def test_three_months(tmp_path, protocol):
    project = Project(tmp_path)
    for name in CUSTODIANS:
        extract(name, 0).head(0).write_csv(tmp_path / f"{name}-header.csv")
        for month in range(3):
            extract(name, month).write_csv(tmp_path / f"{name}-{month}.csv")
    nearlink("schema", *(f"{n}-header.csv" for n in CUSTODIANS), "--out=s.toml", cwd=tmp_path)
    chosen = [f"--protocol={protocol}"]
    roster = [f"--custodian={name}/{name}.crt" for name in CUSTODIANS]
    plan = project.plan("jan", "--schema=s.toml", "--linkage-unit=unit/unit.crt", *roster, *chosen)
    january = project.run("jan", plan, 0, {"clinic": ["--column=person=chart", "--dedupe"]})
    assert january["clinic1-001"] != january["registry1-001"]
    assert january["registry1-070"] == january["school1-200"]
    assert january["clinic1-002"] == january["clinic1-201"]

    lists = {
        "own": "a_id,b_id,decision\nclinic1-002,clinic1-201,different\n",
        "links": "a_id,b_id,decision\n"
        f"{january['clinic1-001']},{january['registry1-001']},same\n"
        f"{january['registry1-070']},{january['school1-200']},different\n",
        **{f"{name}-leaves": f"id\n{name}1-{LEAVER:03}\n" for name in CUSTODIANS},
    }
    for name, text in lists.items():
        (tmp_path / name).write_text(text)
    flags = {name: [f"--withdraw={name}-leaves"] for name in CUSTODIANS}
    flags |= {"clinic": [*flags["clinic"], "--decisions=own"], "unit": ["--decisions=links"]}
    rival = project.plan("feb-again", "--previous=jan", *chosen)
    project.run("feb", project.plan("feb", "--previous=jan", *chosen), 1, flags, kill="clinic")
    for party in ("unit", "school"):
        words = project.words(party, "feb-again", rival, 1, "127.0.0.1:0")
        assert "has already followed" in nearlink(*words, cwd=tmp_path, status=2).stderr

    march = project.run("mar", project.plan("mar", "--previous=feb", *chosen), 2, {}, kill="unit")
    everyone = [id_ for name in CUSTODIANS for id_ in extract(name, 2)["id"]]
    assert groups(march) == groups({n: n[-3:] for n in everyone if int(n[-3:]) != LEAVER})
    moved = {int(id_[-3:]) for id_ in january.keys() & march if january[id_] != march[id_]}
    assert len(moved) == 3
    assert moved <= {RENAMED, 70, LOOKALIKE, 2, DOUBLE}

    key = january[f"school1-{LEAVER:03}"]
    traces = [f"-{LEAVER:03}".encode(), key.encode(), bytes.fromhex(key)]
    traces = [b"1" + traces[0], b"2" + traces[0], b"chart" + traces[0], *traces[1:]]
    for name in CUSTODIANS:
        memory = (project.run_folder(name, "jan") / "memory").read_bytes()
        ids = parse_memory(memory, CustodianMemory, name).ids
        traces.append(ids.pseudonyms[16 * ids.names.index(f"{name}1-{LEAVER:03}") :][:16])
    traces.append(PEOPLE["date_of_birth"][LEAVER].encode())
    for party in (*CUSTODIANS, "unit"):
        for month, found in (("jan", True), ("feb", False), ("mar", False)):
            files = [
                *project.run_folder(party, month).iterdir(),
                *tmp_path.glob(f"{party}/{month}.*"),
            ]
            held = b"".join(file.read_bytes() for file in files)
            assert any(trace in held for trace in traces) == found, (party, month)
        assert_evidence_is_true(project.run_folder(party, "mar"), party)

    run = ["--keys=clinic/mar.csv", "--plan=mar", "--dir=clinic", "--out=handed.csv"]
    nearlink("hand-over", "clinic-2.csv", *run, cwd=tmp_path)
    grades = f"--keys={project.run_folder('unit', 'mar') / 'grades.csv'}"
    nearlink("hand-over", "handed.csv", grades, "--out=handed-graded.csv", cwd=tmp_path)
    handed, rows = (
        table(tmp_path / "handed-graded.csv"),
        extract("clinic", 2)["id", "result"].rows(),
    )
    assert list(handed[0]) == ["link_id", "grade", "result"]
    shared = {march[id_] for id_ in march if not id_.startswith("clinic")}
    assert [(row["link_id"], bool(row["grade"]), int(row["result"])) for row in handed] == [
        (march[id_], march[id_] in shared, result) for id_, result in rows if id_ in march
    ]
    assert (tmp_path / "clinic/mar.csv").stat().st_mode & 0o777 == 0o600


def assert_evidence_is_true(run, party):
    page = (run / "report.html").read_text()
    entries = read_transcript(run / "transcript.jsonl")
    sent = sum(entry.size for entry in entries if entry.direction == "sent")
    assert f"The run finished. {party} sent {sent:,} bytes" in page
    assert all(name in page for name in CUSTODIANS)
    assert "Not yet" not in page
    assert not any(date in page for date in PEOPLE["date_of_birth"])
    store = (run / "store.sqlite").read_bytes()
    assert not any(prefix in store for prefix in (b"secret/", b"clks/", b"scratch/"))

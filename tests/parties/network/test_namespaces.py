"""Three hosts, each a network namespace made here, with a partition that heals.

It waits out 30 seconds of silence, so it runs only if asked: NEARLINK_NAMESPACE_RECORDS=100000.
"""

import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.schemas import schema_text
from nearlink.parties.storage.party_folder import PartyFolder, read_plan
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.parties.storage.transcript import read_transcript
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.runner.launcher import join_link_ids
from nearlink.scenarios.runner.starting import PARTY_COMMAND
from support.real_run import PATIENCE, wait_until

RECORDS = int(os.environ.get("NEARLINK_NAMESPACE_RECORDS", "0"))
FIELDS = ("given_name", "surname", "date_of_birth", "sex", "street", "location")
# Lets key agreement through, then drops everything from a once 20 kB of it has arrived.
PARTITION = """
table inet cut {
    chain input { type filter hook input priority 0; iifname a quota over 20 kbytes drop; }
}
"""

pytestmark = [
    pytest.mark.skipif(not RECORDS, reason="set NEARLINK_NAMESPACE_RECORDS to run it"),
    pytest.mark.skipif(
        os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("nft")),
        reason="needs root, ip and nft",
    ),
]


def ip(words, **options):
    subprocess.run(["ip", *words.split()], check=True, text=True, **options)


@pytest.fixture
def hosts():
    """Each custodian has a cable to the linkage unit, and no route to anywhere else."""
    names = {role: f"nearlink-{secrets.token_hex(3)}-{role}" for role in ("unit", "a", "b")}
    with ExitStack() as stack:
        for name in names.values():
            ip(f"netns add {name}")
            stack.callback(ip, f"netns delete {name}")
        for subnet, role in enumerate("ab"):
            unit, own = names["unit"], names[role]
            ip(f"-n {unit} link add name {role} type veth peer name unit netns {own}")
            for host, device, number in ((unit, role, 1), (own, "unit", 2)):
                ip(f"-n {host} address add 192.0.2.{4 * subnet + number}/30 dev {device}")
                ip(f"-n {host} link set dev {device} up")
        yield names


def test_three_hosts_link_through_a_partition_that_heals(hosts, tmp_path):
    people = generate(RECORDS, seed=1)
    people.write(tmp_path)
    (tmp_path / "schema.toml").write_text(schema_text(preset_schema("standard", FIELDS)))
    for role in hosts:
        PartyFolder(tmp_path / role).create_identity(role)
    words = "plan --schema schema.toml --custodian a/a.crt --custodian b/b.crt --out plan.json"
    words += " --linkage-unit unit/unit.crt"
    subprocess.run([*PARTY_COMMAND, *words.split()], cwd=tmp_path, check=True)
    plan = read_plan(tmp_path / "plan.json")

    def a_did(kind):
        path = PartyFolder(tmp_path / "a").transcript_file(plan)
        return [e for e in read_transcript(path) if e.type == kind] if path.exists() else []

    commands = {"unit": "linkage-unit --listen 0.0.0.0:7433"} | {
        role: f"custodian {role}.csv --fingerprint {plan.fingerprint} --out links-{role}.csv "
        f"--connect 192.0.2.{4 * subnet + 1}:7433"
        for subnet, role in enumerate("ab")
    }
    ip(f"netns exec {hosts['unit']} nft -f -", input=PARTITION)
    with ExitStack() as stack:
        parties = []
        for role, command in commands.items():
            arguments = f"{command} --plan plan.json --dir {role}".split()
            inside = ["ip", "netns", "exec", hosts[role], *PARTY_COMMAND, *arguments]
            parties.append(stack.enter_context(subprocess.Popen(inside, cwd=tmp_path)))
            stack.callback(parties[-1].kill)
        wait_until(lambda: a_did("disconnected"))
        assert a_did("disconnected")[0].state == "uploading"
        ip(f"netns exec {hosts['unit']} nft delete table inet cut")
        assert [party.wait(PATIENCE) for party in parties] == [0, 0, 0]

    files = {role: read_id_columns(tmp_path / f"links-{role}.csv") for role in "ab"}
    links = {role: dict(zip(f["id"], f["link_id"], strict=True)) for role, f in files.items()}
    pairs = set(zip(*join_link_ids(links).values(), strict=True))
    truth = set(zip(*people.truth_ids().values(), strict=True))
    f1 = 2 * len(pairs & truth) / (len(pairs) + len(truth))
    print(f"F1 {f1:.4f} over {len(a_did('connected'))} connections")
    assert f1 > 0.85
    assert len(a_did("connected")) > 1

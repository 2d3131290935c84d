"""The real party programs on loopback: as threads of the test, or as command lines."""

import csv
import socket
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache

from nearlink.core.base.progress import silent
from nearlink.parties.network.address import Address
from nearlink.parties.roles.custodian import run_custodian
from nearlink.parties.roles.linkage_unit import run_linkage_unit
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.transcript import read_transcript
from nearlink.parties.tables.options import ReadOptions
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.runner.wiretap import tapped
from support.machines import fault_free_ids, shared_cast

PATIENCE = 240
"""Seconds before a test that has hung gives up. No passing test waits for it."""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def in_thread(function):
    future = Future()

    def run():
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


@contextmanager
def reserved_address():
    """On Linux a bound socket keeps the port from other tests, yet lets a server listen on it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        address = Address(*holder.getsockname())
        if sys.platform != "linux":
            holder.close()
        yield address


@cache
def real_cast():
    return shared_cast(2, 40, chunk_bytes=2048)


class RealRun:
    """The in-memory cast with folders and files, so its fault-free ids are known."""

    def __init__(self, root, address):
        self.root, self.address, self.cast = root, address, real_cast()
        self.plan = self.cast.plan
        self.files = dict(zip("ab", self.cast.people.write(root / "data"), strict=True))
        self.folders = {name: PartyFolder(root / name) for name in self.cast.identities}
        write_whole(root / "plan.json", self.cast.plan_text)
        for name, folder in self.folders.items():
            write_whole(folder.key_file(name), self.cast.identities[name].private_pem())
            (seed,) = self.cast.new_store(name).values()
            with folder.open_run(self.plan, name, seed):
                pass

    def start(self, name, address=None, timeout=PATIENCE, plan=None):
        plan, folder, address = plan or self.plan, self.folders[name], address or self.address
        common = {"timeout": timeout, "progress": silent}
        if name == LINKAGE_UNIT:
            workers = {"threads": 1, "scheduler": None}
            return in_thread(lambda: run_linkage_unit(plan, folder, address, **workers, **common))
        file, out = self.files[name], self.out(name)
        return in_thread(
            lambda: run_custodian(file, ReadOptions(), plan, folder, address, out, **common)
        )

    def finish(self, *running, address=None):
        """Start whoever is named, wait for everyone, and check the links."""
        futures = [
            self.start(party, None if party == LINKAGE_UNIT else address)
            if isinstance(party, str)
            else party
            for party in running
        ]
        for future in futures:
            future.result(PATIENCE)
        self.assert_fault_free_links()

    def tapped(self, tap):
        keys = {name: folder.key_file(name) for name, folder in self.folders.items()}
        return tapped(self.plan, keys, self.address, tap)

    def arguments(self, name):
        common = ["--plan", self.root / "plan.json", "--dir", self.folders[name].path]
        if name == LINKAGE_UNIT:
            words = ["linkage-unit", *common, "--listen", self.address, "--threads", 1]
        else:
            words = ["custodian", self.files[name], *common, "--connect", self.address]
            words += ["--fingerprint", self.plan.fingerprint, "--out", self.out(name)]
        return [str(word) for word in words]

    def out(self, name):
        return self.root / f"links-{name}.csv"

    def transcript(self, name):
        path = self.folders[name].transcript_file(self.plan)
        return read_transcript(path) if path.exists() else []

    def wait_for_state(self, name, state):
        wait_until(lambda: any(entry.state == state for entry in self.transcript(name)))

    def assert_fault_free_links(self):
        for table, (name, link_ids) in zip(
            self.cast.people.tables, fault_free_ids(self.cast).items(), strict=True
        ):
            with self.out(name).open() as file:
                rows = list(map(tuple, csv.reader(file)))
            assert rows == [("id", "link_id"), *zip(table["id"], link_ids, strict=True)]

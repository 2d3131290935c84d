import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

from nearlink.core.errors import InputError, RunError
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.parties.network.workers import check_workers, open_workers
from support.blocking import force_blocking
from support.manual import ROOT, free_port
from support.people import encoded_people

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")  # Dask needs it.


@pytest.mark.slow
def test_a_cluster_gives_the_same_links_also_when_a_worker_is_killed(monkeypatch):
    _, schema, filters = encoded_people(5000)
    force_blocking(monkeypatch)
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, open_workers(None, cluster.scheduler_address) as workers:
        victims = [cluster.workers[0].pid]

        def kill_midway(step, done, total):
            if victims and done < total:
                os.kill(victims.pop(), signal.SIGKILL)

        for scoring in (Scoring(exhaustive=True), Scoring()):
            spread = link_filters(filters, scoring, schema, workers, kill_midway)
            assert not victims
            assert spread.groups.tolist() == link_filters(filters, scoring, schema).groups.tolist()


def test_no_threads_is_refused():
    with pytest.raises(InputError, match="--threads"), open_workers(0, None):
        pass


@contextmanager
def cluster_with_a_worker():
    cluster = distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
    words = [
        "worker",
        cluster.scheduler_address,
        "--host=127.0.0.1",
        "--no-dashboard",
        "--no-nanny",
    ]
    command = [sys.executable, "-m", "dask", *words]
    with cluster, subprocess.Popen(command, stderr=subprocess.DEVNULL) as worker:
        try:
            cluster.wait_for_workers(1, timeout=120)
            yield cluster.scheduler_address, worker
        finally:
            worker.kill()


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_long_task_is_waited_for_but_not_workers_that_have_all_stopped(ending):
    def nap(_, seconds):
        time.sleep(seconds)
        return seconds

    with cluster_with_a_worker() as (address, worker), open_workers(None, address, 5) as workers:
        results = workers.map(nap, "shared", [4, 600])
        assert next(results) == 4
        worker.send_signal(ending)
        with pytest.raises(RunError, match="No Dask worker has been heard from for 3 s"):
            next(results)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["closed", "mute", "malformed", "unknown scheme", "empty"])
def test_a_wrong_scheduler_is_refused(kind):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if kind == "mute":
            ours.listen()
        place = f"127.0.0.1:{ours.getsockname()[1]}"
        wrong = {"malformed": "tcp://127.0.0.1:port", "unknown scheme": f"x://{place}", "empty": ""}
        with pytest.raises(InputError, match="--scheduler"):
            check_workers(None, wrong.get(kind, f"tcp://{place}"), timeout=1)


def documented_commands(port):
    page = (ROOT / "docs/across-organisations.md").read_text().replace("8786", str(port))
    commands = re.findall(r"^dask .*(?= &$)", page, re.MULTILINE)
    assert [command.split()[1] for command in commands] == ["scheduler", "worker"]
    for command in commands:  # Checked first, so that a wrong page never opens a port to others.
        assert "--host 127." in command and "--dashboard-address 127." in command
    return [[sys.executable, "-m", *command.split()] for command in commands]


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.mark.slow
def test_the_documented_commands_listen_on_loopback_only(tmp_path):
    port, started = free_port(), []
    with ExitStack() as stack:
        for command in documented_commands(port):
            process = subprocess.Popen(
                command, cwd=tmp_path, stderr=subprocess.DEVNULL, start_new_session=True
            )
            stack.callback(kill_group, process)
            started.append(psutil.Process(process.pid))
        with distributed.Client(f"tcp://127.0.0.1:{port}", timeout=240) as client:
            client.wait_for_workers(2, timeout=240)
        listening = [
            connection.laddr
            for parent in started
            for process in (parent, *parent.children(recursive=True))
            for connection in process.net_connections("tcp")
            if connection.status == psutil.CONN_LISTEN
        ]
    # The scheduler and two workers each have a port for work and one for status.
    assert len(listening) >= 6
    assert {address.ip for address in listening} == {"127.0.0.1"}

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from nearlink.core.errors import InputError, RunError
from nearlink.core.linkage.link import link_filters
from nearlink.core.linkage.scoring import Scoring
from nearlink.parties.network.workers import check_workers, open_workers
from support.blocking import force_blocking
from support.people import encoded_people

distributed = pytest.importorskip("distributed")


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

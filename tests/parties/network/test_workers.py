import os
import signal

import pytest

from nearlink.core.errors import InputError
from nearlink.core.linkage.link import link_filters
from nearlink.core.linkage.scoring import Scoring
from nearlink.parties.network.workers import open_workers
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

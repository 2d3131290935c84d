"""Doing a sweep's runs on all cores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Threads
from nearlink.scenarios.audit.lab import NotTriedError, Outcome
from nearlink.scenarios.audit.trials import try_attack
from nearlink.scenarios.audit.utility import try_linkage
from nearlink.scenarios.sweep.grid import LINKAGE, Run
from nearlink.scenarios.sweep.store import Result, Store


def do_runs(
    runs: Sequence[Run],
    progress: Progress = silent,
    folder: Path | None = None,
    threads: int | None = None,
) -> list[Result]:
    """In the order of the runs. Each is kept in `folder` as it ends, and is not done again.

    Threads, unlike processes, see what a script or a notebook has defined.
    """
    from threadpoolctl import threadpool_limits

    store = Store(folder) if folder else None

    def do(run: Run) -> Result:
        return store.remembered(run, _do) if store else _do(run)

    count = min(Threads(threads).count, max(1, len(runs)))
    # BLAS's own threads would only get in the way of ours.
    with threadpool_limits(1 if count > 1 else None), ThreadPoolExecutor(count) as pool:
        try:
            futures = [pool.submit(do, run) for run in runs]
            progress("Attacking", 0, len(runs))
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                progress("Attacking", done, len(runs))
        finally:
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def outcomes_of(runs: Sequence[Run], progress: Progress = silent) -> list[Outcome]:
    """For runs that must all be possible."""
    outcomes = []
    for result in do_runs(runs, progress):
        if isinstance(result, str):
            raise NotTriedError(result)
        outcomes.append(result)
    return outcomes


def _do(run: Run) -> Result:
    try:
        if run.attack == LINKAGE:
            return try_linkage(run.lab, run.records)
        return try_attack(run.lab, run.attack, run.records, **run.given)
    except NotTriedError as reason:
        return str(reason)

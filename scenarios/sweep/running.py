"""Doing a sweep's runs on all cores."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import TypeVar

from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Threads
from nearlink.scenarios.audit.lab import Lab, NotTriedError, Outcome
from nearlink.scenarios.audit.running import try_attack
from nearlink.scenarios.audit.subjects import Generated
from nearlink.scenarios.audit.utility import linkage_f1
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.sweep.grid import LINKAGE, Run
from nearlink.scenarios.sweep.store import Result, Store

MOST_SEALED_LINKED = 10_000
Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


def on_all_cores(
    step: str,
    jobs: Mapping[Key, Callable[[], Value]],
    progress: Progress = silent,
    threads: int | None = None,
) -> dict[Key, Value]:
    """What each job returns, in the order of the jobs. The first error cancels those not begun.

    Threads, unlike processes, see what a script or a notebook has defined.
    """
    from threadpoolctl import threadpool_limits

    count = min(Threads(threads).count, max(1, len(jobs)))
    # BLAS's own threads would only get in the way of ours.
    with threadpool_limits(1 if count > 1 else None), ThreadPoolExecutor(count) as pool:
        try:
            futures = {key: pool.submit(job) for key, job in jobs.items()}
            progress(step, 0, len(jobs))
            for done, future in enumerate(as_completed(futures.values()), 1):
                future.result()
                progress(step, done, len(jobs))
        finally:
            pool.shutdown(cancel_futures=True)
    return {key: future.result() for key, future in futures.items()}


def do_runs(
    runs: Sequence[Run],
    progress: Progress = silent,
    folder: Path | None = None,
    threads: int | None = None,
) -> list[Result]:
    """In the order of the runs. Each is kept in `folder` as it ends, and is not done again."""
    store = Store(folder) if folder else None

    def do(run: Run) -> Result:
        return store.remembered(run, _do) if store else _do(run)

    jobs = {number: partial(do, run) for number, run in enumerate(runs)}
    return list(on_all_cores("Attacking", jobs, progress, threads).values())


def _do(run: Run) -> Result:
    try:
        if run.attack == LINKAGE:
            return _linkage(run.lab, run.records)
        return try_attack(run.lab, run.attack, run.records, **run.given)
    except NotTriedError as reason:
        return str(reason)


def _linkage(lab: Lab, records: int) -> Outcome:
    """F1 as the `success`, for two files with half of their people in common."""
    if not isinstance(lab.subjects, Generated) or not lab.makes_clks:
        raise NotTriedError("F1 is measured for a schema, on generated people.")
    if lab.protocol == "sealed":  # Its work grows with the pairs.
        records = min(records, MOST_SEALED_LINKED)
    f1 = linkage_f1(lab, generate(records, seed=lab.seed))
    return Outcome(LINKAGE, f1, 0.0, records, "the automatic threshold")

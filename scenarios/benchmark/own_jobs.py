"""Our side of the benchmark, run in a process of its own like the peers'.

Each job prints the seconds that it took, after imports and with the compiled code loaded.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from nearlink.core.base.workers import Threads
from nearlink.core.compare.exhaustive import Search, compare_all
from nearlink.core.compare.shortlists import PLACES
from nearlink.core.compare.similarity import MEASURES, prepare
from nearlink.core.encoding.encoder import encode
from nearlink.core.schema.model import Similarity
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import load_schema
from nearlink.parties.offline.clk_file import read_clks
from nearlink.protocol.keys.schedule import KeySchedule


def _second_run(job: Callable[[], object]) -> float:
    job()
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def kernel(a: str, b: str, similarity: Similarity, threshold: str, threads: str) -> float:
    filters = [read_clks(Path(path)).filters for path in (a, b)]
    wanted = Search(MEASURES[similarity], float(threshold), PLACES, Threads(int(threads)))

    def compare() -> None:
        first, second = prepare(filters, similarity)
        compare_all(first, second, wanted)

    return _second_run(compare)


def read_and_encode(table: str, schema_file: str) -> float:
    schema, keys = load_schema(Path(schema_file)), KeySchedule(bytes(32))
    return _second_run(
        lambda: encode(load_records(Path(table), schema).records, schema, keys.derive)
    )


def encode_rows(table: str, schema_file: str) -> float:
    schema, keys = load_schema(Path(schema_file)), KeySchedule(bytes(32))
    records = load_records(Path(table), schema).records
    return _second_run(lambda: encode(records, schema, keys.derive))


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))

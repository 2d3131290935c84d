"""The peers' side of the benchmark. Their own Python runs this file, so it cannot use nearlink.

Each job prints the seconds that it took, after imports.
"""

import base64
import csv
import json
import sys
import time
from pathlib import Path
from typing import Any


def _read_bytes(path: str) -> list[bytes]:
    return [base64.b64decode(clk) for clk in json.loads(Path(path).read_bytes())["clks"]]


def _read_filters(path: str) -> list[Any]:
    from bitarray import bitarray

    return [bitarray(buffer=clk).copy() for clk in _read_bytes(path)]


def anonlink_kernel(a: str, b: str, threshold: str) -> float:
    from anonlink.similarities import dice_coefficient_accelerated

    filters = [_read_filters(a), _read_filters(b)]
    start = time.perf_counter()
    dice_coefficient_accelerated(filters, float(threshold))
    return time.perf_counter() - start


def faiss_kernel(a: str, b: str, threshold: str) -> float:
    """The quickest of its ways to search a flat binary index. It ranks by Hamming distance."""
    import faiss
    import numpy as np

    faiss.omp_set_num_threads(1)
    queries, stored = (np.array([list(clk) for clk in _read_bytes(p)], np.uint8) for p in (a, b))
    index = faiss.IndexBinaryFlat(8 * stored.shape[1])
    index.add(stored)
    radius = int(2 * np.unpackbits(stored, axis=1).sum(axis=1).mean() * (1 - float(threshold)))
    times = []
    for search, argument in ((index.search, 1), (index.range_search, radius)):
        start = time.perf_counter()
        search(queries, argument)
        times.append(time.perf_counter() - start)
    return min(times)


def anonlink_match(a: str, b: str, threshold: str, out: str) -> float:
    from anonlink import candidate_generation, similarities, solving

    start = time.perf_counter()
    candidates = candidate_generation.find_candidate_pairs(
        [_read_filters(a), _read_filters(b)],
        similarities.dice_coefficient_accelerated,
        float(threshold),
    )
    groups = solving.greedy_solve(candidates)
    Path(out).write_text(json.dumps([[row for _, row in sorted(group)] for group in groups]))
    return time.perf_counter() - start


def clkhash_rows(table: str, schema_file: str, cores: str) -> float:
    from clkhash import clk, schema

    with Path(schema_file).open() as text, Path(table).open() as file:
        layout, rows = schema.from_json_file(text), list(csv.reader(file))[1:]
    start = time.perf_counter()
    clk.generate_clks(rows, layout, "benchmark", validate=False, max_workers=int(cores))
    return time.perf_counter() - start


def clkhash_csv(table: str, schema_file: str, cores: str) -> float:
    from clkhash import clk, schema

    with Path(schema_file).open() as text, Path(table).open() as rows:
        layout = schema.from_json_file(text)
        start = time.perf_counter()
        clk.generate_clk_from_csv(
            rows, "benchmark", layout, validate=False, progress_bar=False, max_workers=int(cores)
        )
    return time.perf_counter() - start


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))

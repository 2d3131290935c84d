"""Fetching a custodian's masked vectors. They are asked for again after a crash, never stored."""

from nearlink.core.base.arrays import Shorts, aligned_shorts
from nearlink.protocol.sealed.questions import Topic, numbers_in, row_parts
from nearlink.protocol.sealed.script import Ask, Errand, Script, Stage


def fetch_matrix(custodian: int, topic: Topic, rows: int, length: int) -> Script[Shorts]:
    matrix, parts = aligned_shorts(rows, length), row_parts(rows, length)

    def fetch(part: int) -> Errand:
        target = matrix[parts[part].start : parts[part].stop]
        (answer,) = yield [Ask(custodian, topic._replace(part=part), b"", target.nbytes)]
        target[:] = numbers_in(answer).reshape(target.shape)

    yield Stage("Receiving masked vectors", len(parts), fetch)
    return matrix

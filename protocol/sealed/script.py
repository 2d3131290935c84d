"""The form in which the linkage unit's side is written, so that it reads in order.

A script is a generator of stages. A stage is many alike errands, which run side by side. An
errand is a generator too: it yields questions and sums, and is sent their results.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from nearlink.protocol.sealed.questions import Topic

Result = TypeVar("Result")


@dataclass(frozen=True)
class Ask:
    custodian: int
    topic: Topic
    payload: bytes = field(default=b"", repr=False)
    answer_bytes: int | None = None
    """How long the answer must be, if that is known."""


Action: TypeAlias = Ask | Callable[[], Any]
Errand: TypeAlias = Generator[Sequence[Action], Sequence[Any], Any]


@dataclass(frozen=True)
class Stage:
    title: str
    count: int
    errand: Callable[[int], Errand]
    kept_as: str | None = None
    """If given, each errand returns bytes, which are stored so that it is never run again."""


Script: TypeAlias = Generator[Stage, list[Any], Result]


class BadAnswerError(Exception):
    def __init__(self, custodian: int) -> None:
        super().__init__(custodian)
        self.custodian = custodian


def computed(title: str, work: Callable[[], Result]) -> Script[Result]:
    """One slow sum, kept off the thread that talks."""

    def errand(_: int) -> Errand:
        return (yield [work])[0]

    result: Result = (yield Stage(title, 1, errand))[0]
    return result

"""What can go wrong between parties. A reason travels as a code, so no peer's text is shown."""

from typing import Literal, TypeAlias

import msgspec

from nearlink.core.errors import RunError

Reason: TypeAlias = Literal[
    "malformed",
    "oversized",
    "truncated",
    "version",
    "plan",
    "impostor",
    "order",
    "signature",
    "conflict",
    "invalid",
    "confirmation",
    "digest",
    "lost",
    "size",
]

_EXPLANATIONS: dict[Reason, str] = {
    "malformed": "{} sent a frame that cannot be read",
    "oversized": "{} announced a frame that is over the size limit",
    "truncated": "{} stopped in the middle of a frame",
    "version": "{} speaks another version of the protocol",
    "plan": "{} holds a different plan",
    "impostor": "{} sent a message in another party's name",
    "order": "{} sent a message out of order",
    "signature": "a message from {} was altered, or signed for another plan or run",
    "conflict": "{} sent two different values for one step, so it may have lost its run store",
    "invalid": "{} signed a value that breaks the protocol or the plan's limits",
    "confirmation": "{} has other keys or encodes differently, perhaps with another release",
    "digest": "data from {} does not match its signed manifest",
    "lost": "{} no longer holds data that it acknowledged",
    "size": "the files were past the limit on pairs that release 0.1.0 had",
}
_REMEDIES: dict[Reason, str] = {
    "version": "Install the same release of nearlink at every party.",
    "plan": "Give every party the same plan file.",
    "conflict": "Use the folder that the run began in, or agree a new plan.",
}


class Complaint(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reason: Reason
    by: str
    about: str

    def __str__(self) -> str:
        return f"{self.by} found that {_EXPLANATIONS[self.reason].format(self.about)}"

    @property
    def remedy(self) -> str | None:
        """What people must do, if connecting again would only be refused again."""
        return _REMEDIES.get(self.reason)


class RefusedError(RunError):
    """This connection ends. The run goes on."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(_EXPLANATIONS[reason].format("the peer"))
        self.reason: Reason = reason


class AbortError(RunError):
    """The run ends for everyone, for good."""

    def __init__(self, reason: Reason, about: str) -> None:
        super().__init__(_EXPLANATIONS[reason].format(about))
        self.reason: Reason = reason
        self.about = about

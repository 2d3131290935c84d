"""Messages whose fields a script can read and change, without knowing their bytes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nearlink.core.errors import InputError
from nearlink.core.sealed.envelopes import read_part
from nearlink.core.sealed.layout import Layout
from nearlink.core.sealed.sizes import A, B
from nearlink.protocol.plan import LINK_ID_BYTES, Plan
from nearlink.protocol.protocols import CLK
from nearlink.protocol.sealed.questions import Step, Topic, pack, unpack
from nearlink.protocol.session.link_ids import link_id_texts
from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.frames import BULK, Kind, Message
from nearlink.protocol.wire.hashing import DIGEST_BYTES

_STEPS = {step: step.name.lower().replace("_", "-") for step in Step}
LABELS = (
    *(kind.label for kind in Kind if kind not in BULK),
    "upload",
    *_STEPS.values(),
    *(f"ask-{name}" for name in _STEPS.values()),
)


@dataclass(frozen=True)
class OpenMessage(Message):
    plan: Plan = field(kw_only=True, repr=False, compare=False)

    @property
    def label(self) -> str:
        """Its kind or, under the sealed protocol, its step."""
        if self.kind in BULK and (step := self.fields.get("step")):
            return "ask-" * (self.kind == Kind.QUESTION) + _STEPS[step]
        return "upload" if self.kind == Kind.CLKS and self.plan.protocol != CLK else self.kind.label

    @cached_property
    def fields(self) -> Mapping[str, Any]:
        """A body that is not of its kind's form has the one field `body`."""
        try:
            if self.kind in BULK:
                return _read_step(self)
            return _FORMS[self.kind].read(self.body, self.plan) if self.kind in _FORMS else {}
        except (ValueError, IndexError, RefusedError, msgspec.DecodeError):
            return {"body": self.body}

    def changed(self, **values: Any) -> "OpenMessage":
        """The same message, with these fields."""
        if unknown := sorted(values.keys() - self.fields.keys()):
            raise InputError(
                f"The {self.label} message has no field {unknown[0]!r}. It has "
                f"{', '.join(self.fields) or 'none'}."
            )
        fields = {**self.fields, **values}
        if "body" in fields or not fields:
            return replace(self, **values)
        write = _write_step if self.kind in BULK else _FORMS[self.kind].write
        return replace(self, body=write(fields))

    def plain(self) -> Message:
        return Message(self.kind, self.sender, self.body, self.index, self.signature)


def opened(message: Message, plan: Plan) -> OpenMessage:
    return OpenMessage(**vars(message), plan=plan)


def check_label(label: str) -> None:
    if label not in LABELS:
        raise InputError(f"There is no message {label!r}. Choose from {', '.join(LABELS)}.")


class _Form(NamedTuple):
    read: Callable[[bytes, Plan], dict[str, Any]]
    write: Callable[[Mapping[str, Any]], bytes]


def _whole(name: str) -> _Form:
    return _Form(lambda body, _: {name: body}, lambda fields: bytes(fields[name]))


def _read_heading(body: bytes, _: Plan) -> dict[str, Any]:
    rows, row_bytes = np.frombuffer(body, ">u4", 2).tolist()
    return {"rows": rows, "row_bytes": row_bytes, "digests": body[8:]}


def _write_heading(fields: Mapping[str, Any]) -> bytes:
    shape = np.array([fields["rows"], fields["row_bytes"]], ">u4")
    return shape.tobytes() + bytes(fields["digests"])


def _read_upload(body: bytes, plan: Plan) -> dict[str, Any]:
    rows = np.frombuffer(body, np.uint8).reshape(-1, plan.upload_row_bytes)
    own, endings = np.split(rows, [plan.terms.row_bytes(plan.schema)], axis=1)
    return {"clks" if plan.protocol == CLK else "filler": own, "pseudonyms": endings}


def _write_ids(fields: Mapping[str, Any]) -> bytes:
    return b"".join(bytes.fromhex(one) or bytes(LINK_ID_BYTES) for one in fields["link_ids"])


def _read_step(message: OpenMessage) -> dict[str, Any]:
    topic, payload = unpack(message.body)
    content: dict[str, Any] = {"payload": payload}
    if message.kind == Kind.ANSWER and topic.step == Step.SURVEY:
        content = {"counts": np.frombuffer(payload, "<u4")}
    elif message.kind == Kind.ANSWER and topic.step == Step.ENVELOPES:
        side = A if list(message.plan.custodians)[topic.couple.a] == message.sender else B
        content = read_part(payload, Layout(message.plan.schema), side)._asdict()
    return topic._asdict() | content


def _write_step(fields: Mapping[str, Any]) -> bytes:
    payload = b"".join(
        np.asarray(value, _NUMBERS[name]).tobytes() if name in _NUMBERS else bytes(value)
        for name, value in fields.items()
        if name not in Topic._fields
    )
    return pack(Topic(*(fields[name] for name in Topic._fields)), payload)


_NUMBERS = {"counts": "<u4", "addresses": "<u8", "slots": "u1", "numbers": "u1"}
_HEADING = _Form(_read_heading, _write_heading)
_COMPLAINT = _Form(lambda body, _: msgspec.json.decode(body, type=dict), msgspec.json.encode)
_FORMS = {
    Kind.HELLO: _whole("fingerprint"),
    Kind.WELCOME: _whole("run_mark"),
    Kind.OFFER: _whole("public_key"),
    Kind.SHARE: _Form(
        lambda body, _: {"commitment": body[:DIGEST_BYTES], "locked_secret": body[DIGEST_BYTES:]},
        lambda fields: b"".join(fields.values()),
    ),
    Kind.CONFIRM: _whole("check_value"),
    Kind.MANIFEST: _HEADING,
    Kind.CLKS: _Form(
        _read_upload, lambda fields: np.hstack([*fields.values()]).astype(np.uint8).tobytes()
    ),
    Kind.RELEASE: _HEADING,
    Kind.IDS: _Form(
        lambda body, _: {
            "link_ids": link_id_texts(np.frombuffer(body, np.uint8).reshape(-1, LINK_ID_BYTES))
        },
        _write_ids,
    ),
    Kind.REFUSAL: _COMPLAINT,
    Kind.ABORT: _COMPLAINT,
}

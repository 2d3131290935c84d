"""The steps of a run, for both roles. As they stand here, they are the CLK protocol.

1. Offer. Each custodian sends a signed public key, and the linkage unit relays it to the others.
2. Share. Each encrypts a secret for the others. The master secret comes from all of them.
3. Confirm. Each encodes the same probe records, and proves that it has the same keys and bits.
4. Upload. Each encodes its own records, and sends a manifest and then its shuffled CLKs.
5. Match. The linkage unit compares the CLKs, and makes a random link id for each person.
6. Release. Each custodian collects the ids of its rows, and sends a receipt.

The sealed protocol uploads no CLK in step 4, and puts `sealed/steps.py` in the place of step 5.
"""

from dataclasses import dataclass

from nearlink.protocol.wire.frames import Kind

NEW, DONE, ABORTED = "new", "done", "aborted"
ROUNDS = (Kind.OFFER, Kind.SHARE, Kind.CONFIRM)


@dataclass(frozen=True)
class Phase:
    """A row of a role's table: the new messages that it takes, and where it leads."""

    accepts: tuple[Kind, ...]
    then: str


CUSTODIAN = {
    NEW: Phase((), "offering"),
    "offering": Phase((Kind.OFFER,), "sharing"),
    "sharing": Phase((Kind.SHARE,), "probing"),
    "probing": Phase((), "confirming"),
    "confirming": Phase((Kind.CONFIRM,), "encoding"),
    "encoding": Phase((), "uploading"),
    "uploading": Phase((), "waiting"),
    "waiting": Phase((Kind.RELEASE,), "collecting"),
    "collecting": Phase((Kind.IDS,), "collected"),
    "collected": Phase((Kind.BYE,), DONE),
}

LINKAGE_UNIT = {
    NEW: Phase((), "relaying offers"),
    "relaying offers": Phase((Kind.OFFER,), "relaying shares"),
    "relaying shares": Phase((Kind.SHARE,), "relaying confirmations"),
    "relaying confirmations": Phase((Kind.CONFIRM,), "receiving"),
    "receiving": Phase((Kind.MANIFEST, Kind.CLKS), "matching"),
    "matching": Phase((), "releasing"),
    "releasing": Phase((Kind.RECEIPT,), DONE),
}

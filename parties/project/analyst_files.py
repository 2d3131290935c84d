"""What the linkage unit writes for the analyst. It has link ids only, and no custodian gets it."""

from pathlib import Path

import numpy as np

from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.protocol.plan import LINK_ID_BYTES, Plan
from nearlink.protocol.session.link_ids import GRADE, link_id_texts
from nearlink.protocol.session.persons import CHANGE_BYTES


def grades_file(folder: PartyFolder, plan: Plan) -> Path:
    return folder.summary_file(plan).with_name("grades.csv")


def changes_file(folder: PartyFolder, plan: Plan) -> Path:
    return folder.summary_file(plan).with_name("changes.csv")


def review_file(folder: PartyFolder, plan: Plan) -> Path:
    return folder.summary_file(plan).with_name("review.csv")


def grades_text(packed: bytes) -> str:
    grades = np.frombuffer(packed, GRADE)
    rows = zip(
        link_id_texts(grades["link_id"]),
        *(grades[n].tolist() for n in ("sure", "score")),
        strict=True,
    )
    lines = (f"{id_},{'sure' if sure else 'possible'},{score:.4f}\n" for id_, sure, score in rows)
    return "link_id,grade,score\n" + "".join(lines)


def changes_text(packed: bytes) -> str:
    changes = np.frombuffer(packed, np.uint8).reshape(-1, CHANGE_BYTES)
    old, new = map(link_id_texts, np.split(changes[:, 1:], [LINK_ID_BYTES], axis=1))
    kinds = np.where(changes[:, 0], "split", "merge").tolist()
    lines = (f"{kind},{one},{other}\n" for kind, one, other in zip(kinds, old, new, strict=True))
    return "change,old,new\n" + "".join(lines)

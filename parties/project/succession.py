"""A run has one successor. A second would give its new people other keys than the first did."""

from contextlib import closing, suppress
from pathlib import Path

from nearlink.core.errors import InputError
from nearlink.parties.project.memory import memory_file
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.run_store import RunStore
from nearlink.protocol.plan import Plan

_CLAIM = "next-"
_FINISHED = b"finished\n"
_HAS_IDS = ("state/releasing", "state/collected")


def claim_succession(folder: PartyFolder, plan: Plan) -> None:
    """Before a run. Another that follows the same one is in the way only once it has link ids."""
    if not (
        plan.previous and plan.keeps_keys and (own := _claim_file(folder, plan)).parent.is_dir()
    ):
        return
    for claim in own.parent.glob(f"{_CLAIM}*"):
        if claim != own and _gave_ids(claim):
            raise InputError(
                f"This plan follows run {plan.previous.run_id}, which run "
                f"{claim.name.removeprefix(_CLAIM)} has already followed. People who were new in "
                "that one would get other keys. Agree a plan whose --previous is the latest."
            )
    if not own.exists():
        write_whole(own, b"", private=True)


def confirm_succession(folder: PartyFolder, plan: Plan) -> None:
    """After it, so that the claim outlasts the run's store."""
    if plan.previous and (own := _claim_file(folder, plan)).exists():
        write_whole(own, _FINISHED, private=True)


def _claim_file(folder: PartyFolder, plan: Plan) -> Path:
    assert plan.previous
    return memory_file(folder, plan.previous.run_id).with_name(_CLAIM + plan.run_id)


def _gave_ids(claim: Path) -> bool:
    if claim.read_bytes() == _FINISHED:
        return True
    # It may have been killed between the release of its ids and `confirm_succession`.
    store = claim.parents[1] / claim.name.removeprefix(_CLAIM) / "store.sqlite"
    if store.exists():
        with suppress(InputError), closing(RunStore(store)) as records:
            return any(state in records for state in _HAS_IDS)
    return False

"""The randomness of a simulated run. Anyone who knows its seed knows all of its secrets."""

from nearlink.protocol.keys.agreement import KeyAgreement, combine_secrets
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.protocol.plan import RUN_ID_BYTES, Plan
from nearlink.protocol.wire.hashing import digest


def simulated_run_id(seed: int) -> bytes:
    return digest("simulated run", str(seed))[:RUN_ID_BYTES]


def simulated_party_seed(seed: int, name: str) -> bytes:
    return digest("simulated party", str(seed), name)


def simulated_keys(plan: Plan, seed: int) -> KeySchedule:
    """The keys that the custodians agree in a run with this seed, for the all-seeing view."""
    sides = [KeyAgreement(plan, name, simulated_party_seed(seed, name)) for name in plan.custodians]
    return combine_secrets(plan, [side.secret() for side in sides])

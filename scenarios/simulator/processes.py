"""The same run through the real programs, read back into the form of a run in memory."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from nearlink.core.errors import InputError
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT, run_parties
from nearlink.scenarios.runner.wiretap import Crossing
from nearlink.scenarios.simulator.behaviour import Behaviour, overridden
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.messages import opened
from nearlink.scenarios.simulator.network import Event, Network

_FROM_OUTSIDE = ("submits", "hears")


def check_real_parties_can(behaviours: Mapping[str, Behaviour], other_settings: bool) -> None:
    own = (name for behaviour in behaviours.values() for name in overridden(behaviour))
    changed = [name for name in own if name not in _FROM_OUTSIDE]
    if changed or other_settings:
        what = f"`{changed[0]}`" if changed else "`faults`, `chunk_bytes` or `previous`"
        raise InputError(
            f"The real programs cannot be given {what}: only a behaviour's `submits` and `hears` "
            "reach them. Leave out `processes`."
        )


def run_as_processes(
    cast: Cast,
    files: Sequence[Path],
    options: Sequence[ReadOptions],
    behaviours: Mapping[str, Behaviour],
    folder: Path,
) -> Network:
    crossings: list[Crossing] = []
    network, wanted = Network(cast), cast.plan
    if wanted.release == "count":
        raise InputError("A count has no link ids to simulate. Leave out `processes`.")
    cast.plan = plan = run_parties(
        files,
        wanted.schema,
        scoring=wanted.scoring,
        release=wanted.release,
        options=options,
        seed=cast.seed,
        keep=folder,
        tap=crossings.append,
        protocol=wanted.protocol,
    ).plan
    for name, party in plan.parties.items():
        own = PartyFolder(folder / name)
        cast.identities[name] = own.identity_among([party], name)
        with own.open_run(plan, name) as store:
            network.stores[name] = dict(store)
        network.machines[name] = cast.machine(name, network.stores[name])
    for crossing in (one for one in crossings if one.message.kind != Kind.HEARTBEAT):
        ends, message = (crossing.custodian, LINKAGE_UNIT), crossing.message
        source, target = ends if crossing.to_linkage_unit else ends[::-1]
        network.tick += 1
        network.events += [
            Event(network.tick, "sent", source, "", target, message),
            Event(network.tick, "received", target, "", source, message, network.tick),
        ]
        behaviours.get(target, Behaviour()).hears(opened(message, plan), source)
    return network

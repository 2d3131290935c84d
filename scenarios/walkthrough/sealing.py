"""The real sealed protocol on the lesson's two lists, to set beside the page's small one."""

from nearlink.core.sealed.layout import HASHES
from nearlink.core.sealed.sizes import A, Sizes
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.simulator.linking import link_in_memory
from nearlink.scenarios.walkthrough.recording import Recording


def sealed_run(run: Recording) -> dict[str, int]:
    files = [own.records for own in run.holdings.values()]
    sealed = link_in_memory(files, run.schema, "sealed", run.seed)
    sizes = Sizes(*sorted((records.count for records in files), reverse=True))
    opening = sealed.summary.openings[0]
    answers = [e.message for e in sealed.network.events if e.type == "received" and e.message]
    links = {tuple(pair) for pair in sealed.groups.tolist()}
    return {
        "slots": HASHES,
        "keys": sizes.shapes,
        "envelopes": sizes.envelopes(A),
        "kilobytes": sum(len(one.body) for one in answers if one.kind == Kind.ANSWER) // 1000,
        "met": opening.met,
        "opened": opening.opened,
        "right": len(links & set(run.true_rows())),
        "false": len(links - set(run.true_rows())),
        "shared": len(run.true_rows()),
    }

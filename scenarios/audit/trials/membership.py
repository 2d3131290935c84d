"""The trial of a custodian who probes the other's file through the protocol's release."""

import numpy as np

from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.protocol.plan import Release
from nearlink.protocol.session.link_ids import assign_link_ids
from nearlink.scenarios.attacks.base import Attack
from nearlink.scenarios.audit.lab import Lab, NotTriedError, Outcome, trial


@trial("membership", "was right about {} of the people it asked after")
def try_membership(lab: Lab, attack: Attack, records: int, release: Release = "all") -> Outcome:
    """The share of her probes that she rightly calls in or out. Half of them are in."""
    if not lab.makes_clks:
        raise NotTriedError("It tests nearlink's own protocol, and these CLKs were made elsewhere.")
    people = lab.draw(records * 3 // 2).records
    half = people.count // 3
    file, probed = np.arange(2 * half), lab.random().permutation(np.arange(half, 3 * half))
    filters = [lab.view(people.take(file)).filters, lab.view(people.take(probed), "b").filters]
    groups = link_filters(filters, Scoring(), lab.schema).groups
    ids = assign_link_ids(lab.random().bytes(32), [len(file), len(probed)], groups, release)

    believed = attack.run(ids[1])

    success = float(np.mean(believed == (probed < len(file))))
    setting = (
        "the default release" if release == "all" else "a plan that releases matched rows only"
    )
    return Outcome(attack.name, success, 0.5, len(file), setting, scored=len(probed))

"""Two files made from the lab's people, and what a sealed run of them shows the linkage unit."""

from dataclasses import dataclass, replace

import numpy as np

from nearlink.core.base.arrays import Filters, Shorts
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.scoring import Scoring
from nearlink.core.sealed.products import field_products, products
from nearlink.core.sealed.sizes import ONE, Tiling
from nearlink.core.sealed.vectors import field_vectors, score_vectors
from nearlink.protocol.plan import CHUNK_BYTES
from nearlink.protocol.sealed.questions import Step, numbers_in, places_in
from nearlink.protocol.sealed.script import Ask
from nearlink.scenarios.attacks.sealed_view import CustodianView, SealedView
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.subjects import Sample
from nearlink.scenarios.experiments.sealed_run import link_sealed

# The attack keeps a number for every row and listed person.
MOST_RECORDS = 5000
_BEST_SCORES = 10


@dataclass(frozen=True, repr=False)
class TwoFiles:
    """They share half their people. Row n of the first is person n of `people`."""

    people: Sample
    first: Filters
    second: Filters


def two_files(lab: Lab, records: int) -> TwoFiles:
    """The second has typos and moves if the people are generated, and otherwise exact copies."""
    sample = lab.draw(min(records, MOST_RECORDS) * 3 // 2)
    everyone, count = sample.records, sample.records.count
    size = (2 * count + 1) // 3
    later = np.random.default_rng([lab.seed, 2]).permutation(np.arange(count - size, count))
    first = lab.view(everyone.take(np.arange(size)))
    second = lab.view((sample.outdated or everyone).take(later), "b")
    return TwoFiles(sample, first.filters, second.filters)


def honest_view(lab: Lab, files: TwoFiles) -> SealedView:
    return view_of(lab, files.first, files.second)


def view_of(lab: Lab, first: Filters, second: Filters) -> SealedView:
    """From the protocol's own steps, at the automatic threshold."""
    tiles: dict[int, Shorts] = {}

    def add_shares(ask: Ask, answer: bytes) -> None:
        if ask.topic.step in (Step.SHUFFLE_AGAIN, Step.SHUFFLE_TWICE):
            tiles[ask.topic.part] = numbers_in(answer) + tiles.get(ask.topic.part, 0)

    run = link_sealed([first, second], Scoring(), lab.schema, lab.seed, listener=add_shares)
    return SealedView(lab.schema, run.opened[0, 1], run.linkage.groups, list(tiles.values()))


def custodian_view(lab: Lab, files: TwoFiles) -> CustodianView:
    """The first file's."""
    slots = []

    def hear(ask: Ask, answer: bytes) -> None:
        if ask.topic.step in (Step.OPEN, Step.OPEN_SCREENED):
            slots.append((ask.topic.part, places_in(answer)))

    link_sealed([files.first, files.second], Scoring(), lab.schema, lab.seed, listener=hear)
    tiles = Tiling.of(len(files.first), len(files.second), lab.schema, CHUNK_BYTES)
    return CustodianView(tiles, slots)


def unshuffled_view(lab: Lab, files: TwoFiles) -> SealedView:
    """As if nothing were shuffled, so that each row's best scores have their row numbers."""
    view = honest_view(lab, files)
    scores = products(*(score_vectors(one, lab.schema) for one in (files.first, files.second)))
    columns = np.argsort(scores, axis=1)[:, -_BEST_SCORES:].ravel()
    rows = np.repeat(np.arange(len(scores)), _BEST_SCORES)
    pairs = Pairs(rows, columns, scores[rows, columns] / ONE).ranked()
    fields = None
    if view.opened.fields:
        x, y = (field_vectors(one, lab.schema) for one in (files.first, files.second))
        fields = (pairs, field_products(x[pairs.rows], y[pairs.columns], lab.schema))
    opened = replace(view.opened, pairs=pairs, fields=fields)
    return replace(view, opened=opened, tiles=[scores.ravel()])

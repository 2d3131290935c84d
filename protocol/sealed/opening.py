"""The linkage unit's side of the openings, which turn a score's place into its two rows."""

from functools import partial

import numpy as np

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.one_to_one import greedy
from nearlink.core.sealed.masks import Masks
from nearlink.core.sealed.sizes import ONE, Tiling
from nearlink.core.sealed.tally import Tally, bin_of
from nearlink.protocol.sealed.questions import (
    Couple,
    Step,
    Topic,
    flags_bytes,
    flags_in,
    places_bytes,
    places_in,
)
from nearlink.protocol.sealed.script import Ask, BadAnswerError, Errand, Script, Stage, computed

_SCREENED_OUT = -1


class Opener:
    def __init__(self, couple: Couple, tiles: Tiling, seed: Masks, tallies: list[bytes]) -> None:
        self._couple, self._tiles, self._seed, self._tallies = couple, tiles, seed, tallies

    def run(self, name: str, floor: int, clear: int) -> Script[tuple[Pairs, int]]:
        """The opened pairs from the bin `floor` up, and how many the screen kept shut.

        Where there is a screen, a pair under `clear` is opened only if neither of its rows has a
        match from `clear` up. Most such pairs are a matched person and a relative.
        """
        tiles = self._tiles
        first = max(floor, clear) if tiles.screened else floor
        found = yield Stage("Opening", len(tiles), partial(self._open, first), f"{name}/opened")
        if tiles.screened:
            a, b = yield from computed("Screening", partial(self._free_rows, _pairs_in(found)))
            errand = partial(self._screen, range(floor, first), a, b)
            found += yield Stage("Screening", len(tiles), errand, f"{name}/screened")
        pairs = _pairs_in(found)
        shut = pairs.rows == _SCREENED_OUT
        return pairs.take(~shut), int(np.count_nonzero(shut))

    def _free_rows(self, pairs: Pairs) -> list[Mask]:
        links = pairs.take(greedy(pairs))
        sizes = (self._couple.a_rows, self._couple.b_rows)
        return [~np.isin(np.arange(n), rows) for n, rows in zip(sizes, links[:2], strict=True)]

    def _open(self, floor: int, part: int) -> Errand:
        tile, tally = self._tiles[part], Tally.from_bytes(self._tallies[part])
        wanted = np.flatnonzero(bin_of(tally.best_scores / ONE) >= floor)
        blanks = tally.blank_places[: tile.openings]
        return (yield from self._request(Step.OPEN, part, tally, wanted, blanks))

    def _screen(self, bins: range, free_a: Mask, free_b: Mask, part: int) -> Errand:
        """A flag for each pair goes through both shuffles, as its score did."""
        couple, seed = self._couple, self._seed
        tile, tally = self._tiles[part], Tally.from_bytes(self._tallies[part])

        def first_shuffle() -> bytes:
            """P1(F) xor N'"""
            flags = np.zeros(tile.slots, bool)
            flags[: tile.pairs] = np.outer(free_a[tile.rows], free_b[tile.columns]).ravel()
            seed.under("P1", part).shuffled(flags)
            return flags_bytes(flags ^ seed.under("N'", part).flags(tile.slots))

        (share,) = yield [first_shuffle]
        from_a, from_b = yield [
            Ask(couple.a, Topic(Step.SCREEN_AGAIN, couple, part), share, len(share)),
            Ask(couple.b, Topic(Step.SCREEN_TWICE, couple, part), seed.key, len(share)),
        ]
        free = (flags_in(from_a, tile.slots) ^ flags_in(from_b, tile.slots))[tally.best_places]
        doubtful = np.isin(bin_of(tally.best_scores / ONE), bins)
        blanks = tally.blank_places[tile.openings :]
        wanted = np.flatnonzero(doubtful & free)[: len(blanks)]
        opened = yield from self._request(Step.OPEN_SCREENED, part, tally, wanted, blanks)
        shut = np.full((np.count_nonzero(doubtful & ~free), 3), _SCREENED_OUT)
        return opened + shut.astype(">i4").tobytes()

    def _request(self, step: Step, part: int, tally: Tally, wanted: Ints, blanks: Ints) -> Errand:
        """Blank slots fill the request, so its size says nothing and they open nothing."""
        couple, tile = self._couple, self._tiles[part]
        places = np.concatenate([tally.best_places[wanted], blanks[len(wanted) :]])
        order = np.argsort(places)
        answer, origins = yield [
            Ask(couple.a, Topic(step, couple, part), places_bytes(places[order]), 4 * len(places)),
            partial(self._seed.under("P1", part).origins, tile.slots),
        ]
        earlier, real = places_in(answer), order < len(wanted)
        if earlier.max() >= tile.slots or any((origins[earlier] < tile.pairs) != real):
            raise BadAnswerError(couple.a)
        rows, columns = np.divmod(origins[earlier[real]], len(tile.columns))
        scores = tally.best_scores[wanted[order[real]]]
        found = (rows + tile.rows.start, columns + tile.columns.start, scores)
        return np.column_stack(found).astype(">i4").tobytes()


def _pairs_in(records: list[bytes]) -> Pairs:
    numbers = np.frombuffer(b"".join(records), ">i4").astype(np.int32)
    rows, columns, scores = numbers.reshape(-1, 3).T
    return Pairs(rows, columns, scores / ONE).ranked()

"""The estimates and their warnings in plain words, for every command that links."""

import math
from string import ascii_lowercase

from nearlink.core.matching.summary import Comparison, LinkageSummary
from nearlink.core.model.assessment import WORTH_SAYING, Assessment, Doubt, Range

_LOW = 0.8
_FEW, _MANY = 30, 300
_FEW_LINKS = "Few links make the ranges wide: a handful of relatives would change them much."
_FEW_SHUT, _SHARE_SHUT = 10, 0.02
"""The last few that a sealed run asks for are mostly decoys, and the recall range counts them."""

_ADVICE = {
    Doubt.WEAK_FIELDS: (
        "The fields are too weak to tell this many people apart: different people score as "
        "matches do, and no threshold mends that. Add a field, such as the date of birth or the "
        "address. If a file only repeats people, give --dedupe or --column person=HEADER."
    ),
    Doubt.REPEATS: (
        "Many records have a close copy in their own file. The scores cannot tell a person's "
        "second row from a namesake, so the ranges allow for both. If people are repeated, give "
        "--dedupe or --column person=HEADER. If not, add a field."
    ),
    Doubt.FEW_LINKS: (
        "The links are so few that they may be chance: relatives and namesakes give as many. "
        "Have the custodians check each one before it is used."
    ),
    Doubt.LOW_THRESHOLD: (
        "Many links may be false, because non-matches reach this threshold. Raise --threshold, "
        "or leave it out{automatic}."
    ),
    Doubt.HIGH_THRESHOLD: (
        "Recall is low, because many clear matches score under this threshold. Lower "
        "--threshold, or leave it out{automatic}."
    ),
    Doubt.UNSEEN_SCORES: (
        "Recall cannot be told closely, because lower scores were not looked at. Run once "
        "without --threshold to see what it leaves out."
    ),
    Doubt.HIDDEN_MATCHES: (
        "Recall may be low: matches are still common where non-matches' scores begin, so more "
        "lie among those and cannot be linked. Add a field or fill in missing values{preset}."
    ),
    Doubt.UNOPENED: (
        "Recall may be low: many pairs that may be matches were too doubtful to open, or stayed "
        "shut. Add a field or fill in missing values. --protocol clk looks lower, and leaks more."
    ),
    Doubt.RULED_OUT: (
        "Many alike pairs were taken for relatives or namesakes, and were not linked. If they are "
        "not, recall is low: check that each field is recorded alike in each file."
    ),
    Doubt.BLANKS: (
        "Recall may be low: some records have too few values to link at all. `nearlink check` "
        "lists their rows."
    ),
}
_OVERFULL = 0.7
_NEARLY_EMPTY = 0.03


def range_text(bounds: Range | None) -> str:
    """In whole percent, rounded outwards."""
    if bounds is None:
        return "unknown"
    low, high = math.floor(round(100 * bounds[0], 6)), math.ceil(round(100 * bounds[1], 6))
    return f"{low}%" if low == high else f"{low}% to {high}%"


def files_of(comparison: Comparison) -> str:
    return " and ".join(ascii_lowercase[side] for side in comparison.sides)


def estimate_lines(summary: LinkageSummary) -> list[str]:
    """One for each two files that have something to estimate."""
    lines = []
    for one in summary.comparisons:
        recall = f"recall {range_text(one.recall_range)} (shared people who were linked)."
        if one.precision_range:
            precision = f"precision {range_text(one.precision_range)} (links that are right)"
            lines.append(f"{_prefix(summary, one)}Estimated {precision}, and {recall}")
        elif one.recall_range:
            lines.append(f"{_prefix(summary, one)}Estimated {recall}")
    return lines


def warnings(summary: LinkageSummary) -> list[str]:
    """Each says what is wrong and what to do next."""
    found: dict[str, list[str]] = {}
    for one in summary.comparisons:
        for warning in _warnings_of(one):
            found.setdefault(warning, []).append(files_of(one))
    every = len(summary.comparisons)
    lines = [
        warning if len(files) == every else f"Files {', '.join(files)}: {warning}"
        for warning, files in found.items()
    ]
    fills = [fill for fill in summary.mean_fill if fill] or [0]
    if fill := fill_warning(max(fills)) or fill_warning(min(fills)):
        lines.append(fill)
    shut = sum(opening.did_not_fit for opening in summary.openings)
    if shut > _FEW_SHUT + _SHARE_SHUT * sum(opening.opened for opening in summary.openings):
        lines.append(
            f"{shut:,} likely pairs stayed shut, past the limit on what the linkage unit may open, "
            "so links may be missing. If a file repeats people, give --dedupe or a person column."
        )
    losses = [one.estimated_blocking_loss for one in summary.comparisons]
    if blocked := [loss for loss in losses if loss is not None]:
        lines.append(
            f"Blocking lost an estimated {max(blocked):.1%} of the links. "
            "--exhaustive compares all pairs."
        )
    return lines


def _warnings_of(one: Comparison) -> list[str]:
    automatic = one.automatic_threshold
    details = {
        "automatic": "" if automatic is None else f" to get {automatic:.3f}",
        "preset": ""
        if one.measure == "match probability"
        else ", or try --preset fields, which finds more and leaks more",
    }
    found = [_ADVICE[doubt].format(**details) for doubt in one.doubts]
    if one.identifiers_unrelated:
        found.append(
            "The files' identifiers differ even where all else agrees, so they were not used. "
            "Check that both columns hold the same kind of number."
        )
    if not found and (_low(one.precision_range, one) or _low(one.recall_range, one)):
        found.append(_why_wide(one))
    if not found and 0 < one.links < _FEW:
        found.append(_FEW_LINKS)
    return found


def _why_wide(one: Comparison) -> str:
    """A cause is named only if the likeliest figure shows it, and not just the range's end."""
    if (one.estimated_precision or 1) < 1 - 2 * WORTH_SAYING:
        return (
            "Many links may be false: non-matches and matches score alike near the threshold. Use "
            "the links graded sure, raise --threshold, or add a field."
        )
    if (one.estimated_recall or 1) < 1 - 2 * WORTH_SAYING:
        return (
            "Recall may be low: with these fields, a match that has one of them wrong or missing "
            "can score like a non-match. Add a field or fill in missing values."
        )
    if one.links < _MANY:
        return _FEW_LINKS
    return (
        "A range is wide, because these fields leave room for relatives and for matches that "
        "cannot be seen. Another field would narrow it."
    )


def one_file_line(said: Assessment) -> str:
    """Empty where nobody seems to be repeated."""
    recall = said.recall and f"recall {range_text(said.recall.range)} (such pairs that were found)."
    if not said.precision:
        return f"Estimated {recall}" if recall else ""
    return (
        f"Of the pairs of rows with one key: estimated precision {range_text(said.precision.range)}"
        f" (pairs that are one person), and {recall}"
    )


def one_file_warnings(said: Assessment) -> list[str]:
    weak = (
        "These fields cannot tell everyone apart: rows that agree in all of them may be relatives "
        "or namesakes, so some true repeats may be left apart and some joins may be false. Add a "
        "field, such as the date of birth or an identifier."
    )
    return [weak if doubt == Doubt.WEAK_FIELDS else _ADVICE[doubt] for doubt in said.doubts]


def _low(bounds: Range | None, one: Comparison) -> bool:
    return bounds is not None and bounds[0] < _LOW and one.links >= _FEW


def _prefix(summary: LinkageSummary, one: Comparison) -> str:
    return f"Files {files_of(one)}: " if len(summary.comparisons) > 1 else ""


def fill_warning(mean_fill: float) -> str | None:
    """`mean_fill` is the share of ones in the filters that are not blank, or 0 if all are."""
    if mean_fill > _OVERFULL:
        return (
            f"The filters are overfull: {mean_fill:.1%} of their bits are ones, so non-matches "
            "look alike. Lower `load` in the schema, or use fewer bits for each token."
        )
    if 0 < mean_fill < _NEARLY_EMPTY:
        return (
            f"The filters are nearly empty: {mean_fill:.1%} of their bits are ones, so each says "
            "little. Check that the fields have values, or raise `load` in the schema."
        )
    return None

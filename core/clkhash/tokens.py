"""From a cell to tokens, exactly as clkhash 0.18.3 does it: with no cleaning."""

import re
from datetime import datetime

from nearlink.core.clkhash.schema import Format, Hashed, Ngram, Numeric


def tokens_of(cell: str, feature: Hashed) -> list[str]:
    """Raises ValueError for a cell that clkhash would refuse."""
    missing, comparison = feature.hashing.missing_value, feature.hashing.comparison
    if missing and cell == missing.sentinel:
        text = cell if missing.replace_with is None else missing.replace_with
    else:
        text = _formatted(cell, feature.format)
    if not text:
        return []
    if isinstance(comparison, Ngram):
        return _ngrams(text, comparison)
    return _neighbours(text, comparison) if isinstance(comparison, Numeric) else [text]


def _formatted(cell: str, form: Format) -> str:
    if form.type == "date":
        day = datetime.strptime(cell, form.format or "")
        # As the C library of Linux prints %Y: a year before 1000 is not padded.
        return f"{day.year}{day.month:02}{day.day:02}"
    if form.type == "integer":
        valid, cell = _between(form.minimum, int(cell), form.maximum), str(int(cell))
    elif form.type == "enum":
        valid = cell in (form.values or ())
    elif form.pattern is not None:
        valid = bool(re.fullmatch(form.pattern, cell))
    else:
        cased = {"upper": cell.upper(), "lower": cell.lower(), "mixed": cell}[form.case]
        valid = cell == cased and _between(form.min_length, len(cell), form.max_length)
    if not valid or (form.encoding == "ascii" and not cell.isascii()):
        raise ValueError("the value does not fit its format")
    return cell


def _between(least: int | None, value: int, most: int | None) -> bool:
    return (least is None or least <= value) and (most is None or value <= most)


def _ngrams(text: str, comparison: Ngram) -> list[str]:
    size = comparison.n
    padded = " " * (size - 1) + text + " " * (size - 1)
    windows = [padded[start : start + size] for start in range(len(text) + size - 1)]
    if comparison.positional:
        return [f"{number} {window}" for number, window in enumerate(windows, 1)]
    return windows


def _neighbours(text: str, comparison: Numeric) -> list[str]:
    """The points of a grid around the number, so that near numbers share some."""
    step, reach = comparison.step, comparison.resolution
    doubled = 2 * reach * _scaled(text, comparison.scale)
    centre = (2 * doubled + step) // (2 * step) * step
    return [str(centre + offset * step) for offset in range(-reach, reach + 1)]


def _scaled(text: str, scale: int) -> int:
    try:
        return int(text) * scale
    except ValueError:
        number = float(text) * scale
    if abs(number) == float("inf"):
        raise ValueError("the value is infinite")
    return round(number) if scale > 1 else int(number)

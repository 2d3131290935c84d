"""An interactive lesson: follow one real run, then play with it, attack it and seal it.

The three processes link a dozen invented people, and the page is drawn from what they sent.
--people FILE makes it from a class's own invented people. See docs/teaching.md.
"""

from pathlib import Path

import nearlink


def run(out: Path, seed: int = 1, people: Path | None = None) -> None:
    nearlink.lesson(out, seed, people)

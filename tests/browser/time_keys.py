"""Times the lesson's answer to a key: python tests/browser/time_keys.py lesson/report.html"""

import sys
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.browser import chromium, opened
from support.lesson import go

PRESETS = ("standard", "ngram", "article", "hardened")
STOPS = 29
# A task that is posted in an animation frame runs once that frame has been laid out and painted.
WATCH = """() => addEventListener("keydown", ({timeStamp}) => {
    window.answered = new Promise(done => requestAnimationFrame(
        () => setTimeout(() => done(performance.now() - timeStamp))));
}, true)"""


def milliseconds(page, keys):
    for key in keys:
        page.keyboard.press(key)
        yield page.evaluate("window.answered")


def main(report):
    print(f"{report.stat().st_size:,} bytes")
    with chromium() as browser, opened(browser, report) as page:
        page.evaluate(WATCH)
        times = {"Turning the page": list(milliseconds(page, ["ArrowRight"] * (STOPS - 1)))}
        for job, control, keys in (
            ("Typing a surname", "[id='b.surname']", "quickbrown"),
            ("Moving the threshold", "#play-threshold", ["ArrowRight"] * 10),
            ("Typing a key", "#key", "opensesame"),
        ):
            times[job] = []
            for preset in PRESETS:
                go(page, "play", preset=preset)
                page.click(control)
                times[job] += milliseconds(page, keys)
    for job, each in times.items():
        print(f"{job}: median {median(each):.0f} ms, slowest {max(each):.0f} ms of {len(each)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

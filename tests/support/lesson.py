"""Reading the lesson as a student does."""

import json
import re


def go(page, chapter, **settings):
    page.evaluate(
        """settings => new Promise(done => {
            const hash = `#${new URLSearchParams(settings)}`;
            if (location.hash === hash) return done();
            addEventListener("hashchange", () => done(), {once: true});
            location.hash = hash;
        })""",
        {"chapter": chapter} | {name: str(value) for name, value in settings.items()},
    )


def shown(page, name):
    return page.text_content(f".current [data-show={name}]")


def cells(page, where):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.eval_on_selector_all(f"{where} tbody tr", script)


def numbers(text):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]


def legend(page, where):
    """Each kind of mark: how many the legend claims, having checked that so many are drawn."""
    claimed, drawn = page.eval_on_selector(
        where,
        """figure => [
            [...figure.querySelectorAll("li")].map(li => [li.dataset.mark, li.textContent]),
            [...figure.querySelectorAll(":scope > svg .mark")]
                .map(path => path.getAttribute("d").split("M").length - 1),
        ]""",
    )
    counts = {kind: numbers(words)[0] for kind, words in claimed}
    assert list(counts.values()) == drawn
    return counts


def calculate(written):
    """A sum as the page writes it, worked out as a calculator would."""
    for sign, python in {"\u2212": "-", "\u00d7": "*", "÷": "/", "√": "root"}.items():
        written = written.replace(sign, python)
    return eval(written, {"root": lambda value: value**0.5})


def result_of(folder):
    return json.loads((folder / "result.json").read_text())

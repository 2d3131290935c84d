"""An interactive page for a class: who knows what, at each step of one real run.

The three processes link a dozen invented people, and the page is drawn from what they sent.
"""

from dataclasses import asdict
from pathlib import Path

from nearlink.scenarios.reports.figures import new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.walkthrough import endings, exhibits
from nearlink.scenarios.walkthrough.recording import TRUTH, record_run
from nearlink.scenarios.walkthrough.story import PARTIES, tell


def run(out: Path, seed: int = 1) -> None:
    recording = record_run(out, seed)
    steps = tell(recording)
    mapped, placed = endings.recovered_map(recording)
    cheats = [endings.swapped_keys(recording), endings.collusion(recording), mapped]

    report = Report(out, "How two lists are linked without a name being shown")
    report.fragment(
        "nearlink.scenarios.walkthrough",
        "page.html",
        parties=PARTIES,
        steps=steps,
        endings=cheats,
        length=recording.schema.length,
        threshold=recording.result.summary.comparisons[0].threshold,
        data={
            "length": recording.schema.length,
            "steps": [asdict(step) for step in steps],
            "people": exhibits.people(recording),
            "ranking": exhibits.ranking(recording),
            "moves": exhibits.moves(recording),
        },
    )
    for name, title, where in (
        ("true", "Where they live", placed.true),
        ("recovered", "Where the linkage unit put them", placed.recovered),
    ):
        axes = new_axes("Longitude (°E)", "Latitude (°N)", title)
        axes.scatter(
            where.longitude,
            where.latitude,
            c=placed.true.longitude,
            s=9,
            cmap="cividis",
            vmin=150.7,
            vmax=151.3,
        )
        axes.set(xlim=(150.5, 151.4), ylim=(-34.15, -33.6))
        report.figure(
            name,
            axes,
            f"{title}, around Sydney. Darker people really live further west.",
        )

    links = recording.linked_rows()
    right = sum(recording.is_true(*link) for link in links)
    report.write(
        f"A clinic and a register found {right} of the {len(TRUTH)} people whom they share, with "
        f"{len(links) - right} wrongly linked, while the linkage unit saw only rows of bits.",
        {"links": len(links), "correct": right, "endings": [asdict(one) for one in cheats]},
        seed,
    )

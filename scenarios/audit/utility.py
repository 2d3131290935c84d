"""What a schema costs in linkage quality, on the default generated data."""

from nearlink.core.linkage.link import link_filters
from nearlink.core.linkage.scoring import Scoring
from nearlink.scenarios.audit.lab import Lab, NotTriedError, Outcome
from nearlink.scenarios.audit.subjects import Generated, generated_records
from nearlink.scenarios.experiments.evaluation import evaluate_rows
from nearlink.scenarios.people.generator import Population, generate


def linkage_f1(lab: Lab, population: Population) -> float:
    """At the automatic threshold, as a real run would have it."""
    filters = [
        lab.view(generated_records(table, lab.schema), custodian).filters
        for custodian, table in zip("ab", population.tables, strict=True)
    ]
    return evaluate_rows(link_filters(filters, Scoring(), lab.schema).groups, population.truth).f1


def try_linkage(lab: Lab, records: int) -> Outcome:
    """F1 as the `success`, for two files with half of their people in common."""
    if not isinstance(lab.subjects, Generated) or not lab.makes_clks or lab.protocol != "clk":
        raise NotTriedError("F1 is measured for a schema, on generated people, under clk.")
    f1 = linkage_f1(lab, generate(records, seed=lab.seed))
    return Outcome("linkage", f1, 0.0, records, "the automatic threshold")

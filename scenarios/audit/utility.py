"""What a schema costs in linkage quality, on the default generated data."""

from nearlink.core.linkage.link import link_filters
from nearlink.core.linkage.scoring import Scoring
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.subjects import generated_records
from nearlink.scenarios.experiments.evaluation import evaluate_rows
from nearlink.scenarios.people.generator import Population


def linkage_f1(lab: Lab, population: Population) -> float:
    """At the automatic threshold, as a real run would have it."""
    filters = [
        lab.view(generated_records(table, lab.schema), custodian).filters
        for custodian, table in zip("ab", population.tables, strict=True)
    ]
    return evaluate_rows(link_filters(filters, Scoring(), lab.schema).groups, population.truth).f1

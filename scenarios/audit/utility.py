"""What a schema costs in linkage quality, on the default generated data."""

from dataclasses import dataclass
from functools import cached_property

from msgspec import structs

from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import Schema
from nearlink.parties.tables.headers import usual_name
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.subjects import generated_records
from nearlink.scenarios.evaluation.scores import Quality, evaluate_rows
from nearlink.scenarios.people.generator import Population, generate
from nearlink.scenarios.people.rates import Extract
from nearlink.scenarios.people.records import GENERATED_FIELDS
from nearlink.scenarios.simulator.linking import link_in_memory

# Fewer would make too few mistakes to compare.
_FEWEST_LINKED, _MOST_LINKED = 1000, 5000


def linkage_f1(lab: Lab, population: Population) -> float:
    return linkage_quality(lab, population).f1


def linkage_quality(lab: Lab, population: Population) -> Quality:
    """At the automatic threshold, as a real run would have it."""
    files = [generated_records(table, lab.schema) for table in population.tables]
    if lab.protocol == "sealed":
        groups = link_in_memory(files, lab.schema, lab.protocol, lab.seed).groups
    else:
        filters = [lab.view(own, name).filters for name, own in zip("ab", files, strict=True)]
        groups = link_filters(filters, Scoring(), lab.schema).groups
    return evaluate_rows(groups, population.truth)


@dataclass(frozen=True)
class Cost:
    before: Quality
    after: Quality
    records: int
    """In each of the two generated files."""
    left_out: tuple[str, ...]
    """The schema's fields that generated people lack."""
    dropped: tuple[str, ...] = ()
    """Those of them that the change deletes, whose loss is therefore not in `after`."""


class LinkCosts:
    """A custodian's one file has no true links to count, so generated people stand in for it."""

    def __init__(self, lab: Lab, records: int) -> None:
        self._lab, self._records = lab, min(max(records, _FEWEST_LINKED), _MOST_LINKED)
        fields = lab.schema.fields
        self._identifier = next((one.name for one in fields if one.kind == "identifier"), None)
        self._left_out = tuple(
            field.name
            for field in fields
            if field.kind != "location" and field.name != self._identifier
            if usual_name(field.name) not in GENERATED_FIELDS
        )

    def of(self, schema: Schema, protocol: str) -> Cost | None:
        """None if generated people have too few of the fields."""
        after = self._quality(schema, protocol)
        if after is None or self._before is None:
            return None
        kept = {field.name for field in schema.fields}
        dropped = tuple(name for name in self._left_out if name not in kept)
        return Cost(self._before, after, self._records, self._left_out, dropped)

    @cached_property
    def _before(self) -> Quality | None:
        return self._quality(self._lab.schema, self._lab.protocol)

    @cached_property
    def _population(self) -> Population:
        """As many have an identifier as in the audited file."""
        extract = Extract()
        if self._identifier:
            values = self._lab.draw(self._records, fewest=0).records.text[self._identifier]
            extract = Extract(identifiers=max(1, sum(map(bool, values))) / max(1, len(values)))
        return generate(self._records, seed=self._lab.seed, extract=extract)

    def _quality(self, schema: Schema, protocol: str) -> Quality | None:
        kept = tuple(field for field in schema.fields if field.name not in self._left_out)
        if 2 * len(kept) <= len(schema.fields):
            return None
        try:
            lab = Lab(structs.replace(schema, fields=kept), self._lab.seed, protocol=protocol)
        except ValueError:  # A defence needs one of the others.
            return None
        return linkage_quality(lab, self._population)

"""What a user's scenario script can rely on from release to release."""

from nearlink.core.linkage import link_filters
from nearlink.core.presets import preset_schema
from nearlink.core.schema import parse_schema
from nearlink.core.scoring import Scoring
from nearlink.scenarios.evaluation import evaluate_rows
from nearlink.scenarios.experiments import encode_all
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.rates import ErrorRates
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of
from nearlink.scenarios.reports.figures import new_axes
from nearlink.scenarios.reports.page import Report

__all__ = [
    "GENERATED_FIELDS",
    "ErrorRates",
    "Report",
    "Scoring",
    "encode_all",
    "evaluate_rows",
    "generate",
    "link_filters",
    "new_axes",
    "parse_schema",
    "preset_schema",
    "records_of",
]

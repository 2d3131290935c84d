"""Names that an earlier release documented, kept working at the paths that it gave."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each old module, and where its names are now.
ALIASES: dict[str, dict[str, str]] = {
    "core.epsilon": {"core.schema.epsilon": "epsilon"},
    "scenarios.api": {
        "scenarios.library.released": "link encode match",
        "scenarios.library.arguments": "NearlinkWarning",
        "core.errors": "NearlinkError InputError RunError",
        "parties.offline.clk_file": "Clks",
        "parties.tables.options": "ReadOptions",
    },
    "scenarios.kit": {
        "core.matching.link": "link_filters",
        "core.matching.scoring": "Scoring",
        "core.schema.model": "parse_schema",
        "core.schema.presets": "preset_schema",
        "scenarios.experiments.evaluation": "evaluate_rows",
        "scenarios.experiments.in_process": "encode_all",
        "scenarios.people.generator": "generate",
        "scenarios.people.rates": "ErrorRates",
        "scenarios.people.records": "GENERATED_FIELDS records_of",
        "scenarios.reports.figures": "new_axes",
        "scenarios.reports.page": "Report",
    },
    "scenarios.lab": {},
    "scenarios.lab.bench": {"scenarios.audit.lab": "Lab Outcome"},
    "scenarios.lab.naming": {"scenarios.audit.reidentification": "try_naming"},
}


class _OldPaths:
    """An import hook that builds each old module from the table."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        known = name.startswith("nearlink.") and name.removeprefix("nearlink.") in ALIASES
        return ModuleSpec(name, self, is_package=True) if known else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for home, names in ALIASES[module.__name__.removeprefix("nearlink.")].items():
            source = importlib.import_module(f"nearlink.{home}")
            vars(module).update({name: getattr(source, name) for name in names.split()})


def install() -> None:
    sys.meta_path.append(_OldPaths())

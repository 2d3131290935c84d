"""Privacy-preserving record linkage. docs/reference.md describes the public names, all here.

Each is imported on first use, so that `import nearlink` is instant.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nearlink.api.arguments import NearlinkWarning as NearlinkWarning
    from nearlink.api.linking import encode as encode
    from nearlink.api.linking import link as link
    from nearlink.api.linking import match as match
    from nearlink.api.linking import propose_schema as propose_schema
    from nearlink.api.research import AuditResult as AuditResult
    from nearlink.api.research import SweepResult as SweepResult
    from nearlink.api.research import audit as audit
    from nearlink.api.research import explain as explain
    from nearlink.api.research import guess as guess
    from nearlink.api.research import sweep as sweep
    from nearlink.api.results import Links as Links
    from nearlink.api.results import Matches as Matches
    from nearlink.api.simulation import Simulation as Simulation
    from nearlink.api.simulation import simulate as simulate
    from nearlink.api.truth import evaluate as evaluate
    from nearlink.core.errors import InputError as InputError
    from nearlink.core.errors import NearlinkError as NearlinkError
    from nearlink.core.errors import RunError as RunError
    from nearlink.core.hardening.base import Defence as Defence
    from nearlink.core.hardening.base import Setting as Setting
    from nearlink.core.hardening.base import in_blocks as in_blocks
    from nearlink.core.schema.epsilon import epsilon as epsilon
    from nearlink.core.schema.fields import Field as Field
    from nearlink.core.schema.model import Schema as Schema
    from nearlink.core.schema.model import parse_schema as parse_schema
    from nearlink.core.schema.presets import preset_schema as preset_schema
    from nearlink.parties.offline.clk_file import Clks as Clks
    from nearlink.parties.plugins import load_plugin as load_plugin
    from nearlink.parties.tables.options import ReadOptions as ReadOptions
    from nearlink.scenarios.attacks.base import attack as attack
    from nearlink.scenarios.attacks.view import Knowledge as Knowledge
    from nearlink.scenarios.attacks.view import View as View
    from nearlink.scenarios.audit.of_a_run import AttackResult as AttackResult
    from nearlink.scenarios.audit.variants import variant as variant
    from nearlink.scenarios.evaluation.scores import Evaluation as Evaluation
    from nearlink.scenarios.people.generator import generate as generate
    from nearlink.scenarios.people.months import next_month as next_month
    from nearlink.scenarios.people.population import Population as Population
    from nearlink.scenarios.people.rates import ErrorRates as ErrorRates
    from nearlink.scenarios.people.rates import Extract as Extract
    from nearlink.scenarios.reports.figures import new_axes as new_axes
    from nearlink.scenarios.reports.page import Report as Report
    from nearlink.scenarios.simulator.behaviour import Behaviour as Behaviour
    from nearlink.scenarios.simulator.messages import OpenMessage as OpenMessage
    from nearlink.scenarios.simulator.network import Fault as Fault
    from nearlink.scenarios.simulator.ready_made import Crashes as Crashes
    from nearlink.scenarios.simulator.ready_made import Leaves as Leaves
    from nearlink.scenarios.simulator.ready_made import Lies as Lies
    from nearlink.scenarios.simulator.ready_made import Mislinks as Mislinks
    from nearlink.scenarios.simulator.ready_made import Plants as Plants
    from nearlink.scenarios.simulator.ready_made import Slow as Slow
    from nearlink.scenarios.walkthrough.lesson import lesson as lesson

_HOMES = {
    "core.errors": "InputError NearlinkError RunError",
    "core.hardening.base": "Defence Setting in_blocks",
    "core.schema.epsilon": "epsilon",
    "core.schema.fields": "Field",
    "core.schema.model": "Schema parse_schema",
    "core.schema.presets": "preset_schema",
    "parties.offline.clk_file": "Clks",
    "parties.plugins": "load_plugin",
    "parties.tables.options": "ReadOptions",
    "scenarios.attacks.base": "attack",
    "scenarios.attacks.view": "Knowledge View",
    "scenarios.evaluation.scores": "Evaluation",
    "scenarios.simulator.behaviour": "Behaviour",
    "api.arguments": "NearlinkWarning",
    "api.research": "AuditResult SweepResult audit explain guess sweep",
    "api.results": "Links Matches",
    "api.simulation": "Simulation simulate",
    "api.truth": "evaluate",
    "api.linking": "encode link match propose_schema",
    "scenarios.people.generator": "generate",
    "scenarios.people.population": "Population",
    "scenarios.people.rates": "ErrorRates Extract",
    "scenarios.reports.figures": "new_axes",
    "scenarios.reports.page": "Report",
    "scenarios.audit.of_a_run": "AttackResult",
    "scenarios.people.months": "next_month",
    "scenarios.simulator.network": "Fault",
    "scenarios.simulator.messages": "OpenMessage",
    "scenarios.simulator.ready_made": "Crashes Leaves Lies Mislinks Plants Slow",
    "scenarios.audit.variants": "variant",
    "scenarios.walkthrough.lesson": "lesson",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

if not TYPE_CHECKING:  # So that a type checker takes the names above, and no others.
    __all__ = list(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'nearlink' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"nearlink.{_HOME_OF[name]}"), name)
        importlib.import_module("nearlink.parties.plugins").load_installed_plugins()
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__

"""Privacy-preserving record linkage. docs/api.md lists the public names, which are all here.

Each is imported on first use, so that `import nearlink` is instant.
"""

import importlib

from nearlink import aliases

_HOMES = {
    "scenarios.library.verbs": "link encode match NearlinkWarning",
    "core.errors": "NearlinkError InputError RunError",
    "core.schema.model": "Schema parse_schema",
    "core.schema.presets": "preset_schema",
    "core.schema.fields": "Field",
    "core.hardening.base": "Defence Setting in_blocks",
    "parties.offline.clk_file": "Clks",
    "parties.tables.options": "ReadOptions",
    "parties.plugins": "load_plugin",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = list(_HOME_OF)

aliases.install()


def __getattr__(name: str) -> object:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'nearlink' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"nearlink.{_HOME_OF[name]}"), name)
    importlib.import_module("nearlink.parties.plugins").load_installed_plugins()
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

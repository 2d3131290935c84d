"""Print pyproject.toml's lower bounds as pins, for pip's --constraint."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["dask"]:
    bound = re.fullmatch(r"([\w-]+)(?:\[\w+\])?>=([\d.]+)(?:,<[\d.]+)?(?:;.*)?", requirement)
    if not bound:
        raise SystemExit(f"{requirement} has no plain lower bound.")
    print(f"{bound[1]}=={bound[2]}")

"""The examples of a page, run as a reader would run them."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """A fence marked as a file is written out. `sh` and `python` fences are run, in order."""
    steps = []
    for name, language, text in FENCE.findall(page.read_text(encoding="utf-8")):
        if name or language == "python":
            steps.append(f"{f'cat > {name}' if name else 'python -'} <<'END'\n{text}END\n")
        elif language == "sh":
            steps.append(text)
    return "".join(steps)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def run_examples(page, folder):
    run_script(script_of(page).replace(":7433", f":{free_port()}"), folder)


def run_script(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=280,
    )
    assert done.returncode == 0, done.stderr
    assert "error:" not in done.stderr  # From a command in the background.

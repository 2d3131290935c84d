"""The installed command, run as a user runs it."""

import subprocess
import sys


def nearlink(*arguments, status=0, **options):
    command = [sys.executable, "-m", "nearlink.cli", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done

import os
import pty
import subprocess
import sys
import termios
import time

import pytest

pytestmark = pytest.mark.slow


def test_the_terminal_story_waits_for_a_key(tmp_path):
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "nearlink.cli", "demo", "--step", "--out", tmp_path]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, text=True) as story:
        told, keys = "", iter([b" ", b"q"])
        for line in story.stdout:
            told += line
            if "any key" in line:
                while termios.tcgetattr(terminal)[3] & termios.ICANON:
                    time.sleep(0.01)  # Keys typed before it listens are thrown away.
                os.write(keyboard, next(keys))
    os.close(keyboard)
    os.close(terminal)
    assert story.returncode == 0
    assert "Step 2 of 10" in told and "Predict" in told and "The answer" not in told

import subprocess
import sys

import pytest

FORK = """
import os
from nearlink.parties.roles.fork_server import preload
preload()
if not os.fork():
    os._exit(0)
print(len(os.listdir("/proc/self/task")))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks its parties.")
def test_the_fork_server_has_no_other_thread_when_it_forks():
    assert subprocess.check_output([sys.executable, "-c", FORK], text=True) == "1\n"

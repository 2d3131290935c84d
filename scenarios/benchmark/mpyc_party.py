"""One of three MPyC parties that score all pairs and compare each with a threshold.

The peers' Python runs this file. It prints its processor seconds a pair, leaving out the sharing
of the inputs, which a large run would spread thin.
"""

import asyncio
import time
from functools import partial
from typing import Any

import numpy as np
from mpyc.runtime import mpc

ROWS, LENGTH, THRESHOLD = 40, 1024, 1000


async def compare_all() -> float:
    loop: Any = asyncio.get_running_loop()
    loop.create_server = partial(loop.create_server, host="127.0.0.1")  # Not every interface.
    await mpc.start()
    plain = np.random.default_rng(0).integers(-8, 9, (2, ROWS, LENGTH))
    first, second = (mpc.input(mpc.SecInt(16).array(plain[n]), senders=n) for n in range(2))
    await mpc.gather(first, second)
    start = time.process_time()
    above = await mpc.output(first @ second.T >= THRESHOLD)
    seconds = time.process_time() - start
    await mpc.shutdown()
    if (above != (plain[0] @ plain[1].T >= THRESHOLD)).any():
        raise SystemExit("MPyC's result differs from the plain one.")
    return seconds / ROWS**2


if __name__ == "__main__":
    print(mpc.run(compare_all()))

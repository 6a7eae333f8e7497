"""Using the global random generators without disturbing the caller's random streams."""

import contextlib
import random
import sys
import threading
from collections.abc import Iterator

import numpy as np

_IN_USE = threading.RLock()


@contextlib.contextmanager
def isolated_generators(seed: int | None = None, exclusive: bool = True) -> Iterator[None]:
    """Restore the global generators of Python, NumPy and torch on leaving the block.

    Threads share these generators, so only one at a time is inside an `exclusive` block.
    With a `seed`, they are seeded on entering it. torch is left out unless it is already imported.
    """
    torch = sys.modules.get("torch")
    lock = _IN_USE if exclusive else contextlib.nullcontext()
    with lock, torch.random.fork_rng([]) if torch else contextlib.nullcontext():
        python_state, numpy_state = random.getstate(), np.random.get_state()
        try:
            if seed is not None:
                random.seed(seed)
                np.random.seed(seed % 2**32)
                if torch:
                    torch.default_generator.manual_seed(seed)
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)

"""Using the global random generators without disturbing the caller's random streams."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def isolated_generators(seed: int | None = None) -> Iterator[None]:
    """Restore the global generators of Python, NumPy and torch on leaving the block.

    With a `seed`, they are seeded on entering it. torch is left out unless it is already imported.
    """
    torch = sys.modules.get("torch")
    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng([]) if torch else contextlib.nullcontext():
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

"""The global random generators, which belong to the caller."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def isolated_generators(seed: int | None = None) -> Iterator[None]:
    """Leave those of Python, NumPy and torch as they were found. Inside, they follow `seed`."""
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

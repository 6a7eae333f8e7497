"""Seeds, and the unrelated seeds that are derived from one."""

import secrets

import numpy as np

from blackjack_env.support import checks


def derive_seed(seed: int, *purpose: int) -> int:
    """64 well-mixed bits from a seed. Different purposes give unrelated results."""
    sequence = np.random.SeedSequence(checks.whole_number("seed", seed, 0), spawn_key=purpose)
    return int(sequence.generate_state(1, np.uint64)[0])


def fresh_seed() -> int:
    return secrets.randbits(63)

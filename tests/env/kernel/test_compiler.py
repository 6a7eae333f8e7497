"""The kernel shares numba with whatever else runs in the process."""

import importlib
import os
import sys

import numba
import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from blackjack_env.kernel import vectors
from tests.helpers import python

OTHERS_COMPILED_CODE = """if True:
    import gymnasium as gym
    import numba
    from numba.experimental import jitclass

    gym.make("blackjack_env:CountingBlackjack-v1").reset(seed=0)

    @jitclass([("chips", numba.int64)])
    class Stack:
        def __init__(self, chips):
            self.chips = chips

    names = {}
    exec("def double(chips): return 2 * chips", names)  # a function with no module
    print(Stack(3).chips, numba.njit(names["double"])(4))
"""


def test_other_code_still_compiles_once_the_kernel_is_loaded():
    python("-c", OTHERS_COMPILED_CODE)  # which fills our cache, if it was empty
    assert python("-c", OTHERS_COMPILED_CODE) == "3 8\n"


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_an_emptied_cache_file_is_compiled_again(ending, tmp_path):
    script = tmp_path / "double.py"
    script.write_text(
        "from blackjack_env.kernel.compiler import entry\n"
        "@entry\ndef double(chips):\n    return 2 * chips\n"
        "print(double(4))"
    )
    cached_here = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    python(script, env=cached_here)
    [cached] = tmp_path.rglob(f"double*.{ending}")
    cached.write_bytes(b"")
    assert python(script, env=cached_here) == "8\n"
    assert cached.stat().st_size


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_every_function_has_its_own_flags_and_none_assumes_finite_numbers():
    importlib.import_module("blackjack_train.table_dqn")
    modules = [module for name, module in sys.modules.items() if name.startswith("blackjack_")]
    flags = [
        function.targetoptions["fastmath"]
        for module in modules
        for function in vars(module).values()
        if isinstance(function, Dispatcher)
    ]
    assert len(flags) > 100
    assert all(one is False or not one & {"fast", "ninf", "nnan"} for one in flags)


def with_vectors(singles, doubles):
    both = 2 * vectors.load(singles, 1) - vectors.load(doubles, 0) * vectors.filled(3) + 1
    vectors.store(doubles, 2, both)
    return vectors.total(both)


def test_vectors_are_as_numpy_s_arrays():
    singles, doubles = np.arange(11, dtype="f"), np.arange(13.0) ** 2
    expected = doubles.copy()
    assert numba.njit(with_vectors)(singles, doubles) == with_vectors(singles, expected) == -735
    assert np.array_equal(doubles, expected)

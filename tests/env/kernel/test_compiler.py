"""The kernel shares numba with whatever else runs in the process."""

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

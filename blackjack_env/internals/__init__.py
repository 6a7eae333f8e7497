"""All that `blackjack_agents` and `blackjack_train` may use of the engine and the kernel.

These names are for those two packages, and are not public. A test holds them to this way in.
"""

"""Blackjack from a real shoe, for Gymnasium. Importing this package registers the environments."""

import gymnasium
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

for _job in ("", "Play", "Bet"):
    # The environments check their own input and call order, faster than Gymnasium's wrappers do.
    gymnasium.register(
        f"CountingBlackjack{_job}-v0",
        entry_point=f"blackjack_env.env:Blackjack{_job}Env",
        vector_entry_point=f"blackjack_env.vector:Blackjack{_job}VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )

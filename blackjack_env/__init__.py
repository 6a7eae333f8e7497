"""Blackjack from a real shoe, for Gymnasium. Importing this package registers the environments."""

from typing import TYPE_CHECKING

import gymnasium

from blackjack_env import events, lazy
from blackjack_env.cards import Card, Rank, Suit
from blackjack_env.counts import COUNT_SYSTEMS
from blackjack_env.kernel.codes import Action
from blackjack_env.observation import Sight
from blackjack_env.rules import PRESETS, Rules
from blackjack_env.settings import Settings
from blackjack_env.wrappers import DiscreteState, MaskInObservation

if TYPE_CHECKING:
    from blackjack_env.hand import Hand
    from blackjack_env.shoe import Deck, Shoe
    from blackjack_env.table import Player, Table

# These need numba, which takes longer to import than everything else together.
__getattr__ = lazy.exports(
    __name__, {"hand": ("Hand",), "shoe": ("Deck", "Shoe"), "table": ("Player", "Table")}
)

__all__ = [
    "COUNT_SYSTEMS",
    "PRESETS",
    "Action",
    "Card",
    "Deck",
    "DiscreteState",
    "Hand",
    "MaskInObservation",
    "Player",
    "Rank",
    "Rules",
    "Settings",
    "Shoe",
    "Sight",
    "Suit",
    "Table",
    "events",
]

for _job in ("", "Play", "Bet"):
    # The environments check their own input and call order, faster than Gymnasium's wrappers do.
    gymnasium.register(
        f"CountingBlackjack{_job}-v0",
        entry_point=f"blackjack_env.env:Blackjack{_job}Env",
        vector_entry_point=f"blackjack_env.vector:Blackjack{_job}VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )

"""Blackjack from a real shoe, for Gymnasium. Importing this package registers the environments."""

from typing import TYPE_CHECKING

import gymnasium

from blackjack_env import events, lazy
from blackjack_env.engine.observation import Sight
from blackjack_env.game.cards import Card, Rank, Suit
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.rules import PRESETS, Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import Action
from blackjack_env.wrappers import DiscreteState, MaskInObservation

if TYPE_CHECKING:
    from blackjack_env.game.hand import Hand
    from blackjack_env.table.shoe import Deck, Shoe
    from blackjack_env.table.table import Player, Table

# These need numba, which takes longer to import than everything else together.
__getattr__ = lazy.exports(
    __name__,
    {"game.hand": ("Hand",), "table.shoe": ("Deck", "Shoe"), "table.table": ("Player", "Table")},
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

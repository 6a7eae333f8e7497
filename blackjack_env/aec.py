"""The way in to the PettingZoo environment, which needs an extra."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from blackjack_env.engine.policy import Policy

if TYPE_CHECKING:
    from blackjack_env.seats_env import SeatsEnv


def aec_env(
    seats: int = 2,
    *,
    players: Mapping[int, Policy] | None = None,
    render_mode: str | None = None,
    **keywords: Any,
) -> "SeatsEnv":
    """One to seven seats on one shoe, with -v1's observations, actions and keywords.

    `players` gives some of the seats, counted from 0, to agents, who play by themselves.
    """
    try:
        from blackjack_env.seats_env import SeatsEnv
    except ModuleNotFoundError as error:
        raise ImportError("aec_env needs PettingZoo: install the [pettingzoo] extra") from error
    return SeatsEnv(seats, players or {}, render_mode, keywords)

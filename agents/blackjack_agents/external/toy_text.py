"""Policies that were written for Gymnasium's own `Blackjack-v1`."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.players.chart_agent import ChartAgent
from blackjack_env.game.chart import CODES, UPCARDS, empty_chart, pair, total_row, unsplit
from blackjack_env.game.settings import Settings
from blackjack_env.support import checks

TOY_TEXT_ID = "Blackjack-v1"


def toy_text_agent(name: str, function: Callable[..., Any], settings: Settings) -> Agent:
    """A function of (sum, dealer's card, usable ace), as a chart that only stands and hits.

    A function that also takes a mask is given one that allows both.
    """
    if not callable(function):
        raise ValueError(f"for {TOY_TEXT_ID}, pass a function of its observation")
    try:
        inspect.signature(function).bind("observation")
        more = []
    except TypeError:
        more = [np.ones(2, np.int8)]

    chart = empty_chart()
    chart[:] = CODES["S"]
    hands = [(total, 0) for total in range(4, 21)] + [(total, 1) for total in range(12, 21)]
    for (total, usable_ace), upcard in itertools.product(hands, UPCARDS):
        action = function((total, upcard, usable_ace), *more)
        if np.size(action) != 1 or action not in (0, 1):
            raise ValueError(f"in {TOY_TEXT_ID}, 0 stands and 1 hits; got {checks.shown(action)}")
        chart[total_row(total, bool(usable_ace)), upcard] = CODES["H" if action else "S"]
    for value in UPCARDS:
        chart[pair(value)] = chart[unsplit(value)]
    return ChartAgent(name, settings, chart)

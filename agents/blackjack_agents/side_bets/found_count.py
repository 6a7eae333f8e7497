"""The count that a table of hands has found for its side bet, in a counter's terms."""

from typing import NamedTuple

import numpy as np

from blackjack_agents.players.learned.table_agent import HandTable
from blackjack_agents.side_bets.counts import APART, CountApart
from blackjack_agents.side_bets.dealing import Rounds
from blackjack_agents.side_bets.exact import by_value
from blackjack_env.game.side_bets.odds import OF_VALUE
from blackjack_env.kernel.codes import DECK
from blackjack_env.support.array_types import Floats

SHOES = 4000
"""So many random shoes, dealt to the cut card, show what its values follow."""


class FoundCount(NamedTuple):
    effects: Floats
    """What it thinks that taking one of each value from a full shoe does to the bet's value."""
    follows: dict[str, float]
    """The share of its values' variance that is linear in those "tags", and that the match of
    "suits" or of "ranks" explains."""


def found_count(table: HandTable) -> FoundCount:
    """From its own worths alone. It must have some."""
    rules, worths = table.settings.rules, table.side_worths.astype(float)
    if len(worths) < DECK:
        worths = OF_VALUE @ worths @ OF_VALUE.T
    deck = rules.one_deck
    with_any_other = worths @ deck.cards / deck.size
    by_card = -2 * (with_any_other - with_any_other @ deck.cards / deck.size) / (rules.cards - 2)
    effects = by_value(by_card * deck.cards, deck)

    left = max(rules.cards - max(rules.cut_card, 1), 2)
    random = np.random.default_rng(0)
    shoes = random.multivariate_hypergeometric(rules.decks * deck.cards, left, SHOES)
    values = ((shoes @ worths - np.diag(worths)) * shoes).sum(axis=1)
    rounds = Rounds(shoes.astype(np.uint8), np.arange(SHOES), values, values, deck)
    signals = {"tags": shoes @ OF_VALUE @ effects}
    signals |= {groups: CountApart(groups, None).signal(rounds) for groups in APART}
    return FoundCount(effects, {name: _explained(one, values) for name, one in signals.items()})


def _explained(signal: Floats, values: Floats) -> float:
    covariance = np.cov(signal, values)
    return float(covariance[0, 1] ** 2 / (covariance[0, 0] * covariance[1, 1] or 1))

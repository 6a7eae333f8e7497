"""The players that others are measured against, from `random` to `optimal`."""

from typing import Self

import numpy as np

from blackjack_agents.agent import Assembled, flat_bettor
from blackjack_agents.parts import Bettor, Parts, Player
from blackjack_agents.players.chart_agent import StandIn, basic_chart_for, chart_agent
from blackjack_env.game.chart import CODES, UPCARDS, empty_chart, hard, pair, soft, unsplit
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.game.side_bets.odds import LEAST_EDGE, OF_VALUE, odds_at
from blackjack_env.kernel.codes import FIRST_SPECIAL_ROW
from blackjack_env.observation.side_bet_cards import unseen_cards
from blackjack_env.observation.sight import Sight
from blackjack_env.policies.contract import Prediction, State
from blackjack_env.support.array_types import Flags, Integers


def basic(settings: Settings) -> Assembled:
    return chart_agent("basic", settings, basic_chart_for(settings.rules))


def dealer(settings: Settings) -> Assembled:
    return _hit_below("dealer", settings, hard_total=17, soft_total=17)


def soft_hard(settings: Settings) -> Assembled:
    return _hit_below("soft-hard", settings, hard_total=17, soft_total=19)


def _hit_below(name: str, settings: Settings, hard_total: int, soft_total: int) -> Assembled:
    chart = empty_chart()
    chart[:FIRST_SPECIAL_ROW] = CODES["S"]
    chart[hard(4) : hard(hard_total)] = chart[soft(12) : soft(soft_total)] = CODES["H"]
    for value in UPCARDS:
        chart[pair(value)] = chart[unsplit(value)]
    return chart_agent(name, settings, chart)


def at_random(settings: Settings) -> Assembled:
    return Assembled(
        "random", Parts.alone(RandomChooser("random", settings.changed(observation="basic")))
    )


class RandomChooser(Player, Bettor):
    """Any legal action, bets included."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._random = np.random.default_rng()

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return np.asarray(((1 + self._random.random(legal.shape)) * legal).argmax(axis=1))

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        return self.play(sight, masks), None

    def seeded(self, seed: int) -> Self:
        return self.changed(_random=np.random.default_rng(seed))


def perfect_side_bettor(settings: Settings) -> Assembled:
    """Basic strategy, with the side bet whenever that wins on average."""
    player = _PerfectOnTheSide("perfect-side-bets", settings.changed(observation="composition"))
    return flat_bettor(player)


class _PerfectOnTheSide(StandIn):
    stands_in = False

    def makes_side_bet(self, sight: Sight) -> Flags:
        return wins_on_the_side(sight, self.settings.rules)

    def makes_a_counter(self, parts: Parts) -> bool:
        return False


def wins_on_the_side(sight: Sight, rules: Rules) -> Flags:
    """By the side bet's exact value. If that goes by value, a value's cards are spread evenly."""
    unseen = unseen_cards(sight, rules.decks).astype(float)
    if not sight.layout.contents.by_card:
        unseen = unseen @ (OF_VALUE * rules.one_deck.cards[:, None] / rules.one_deck.by_value).T
    return odds_at(rules).values(unseen) > LEAST_EDGE


def optimal(settings: Settings) -> Assembled:
    return flat_bettor(OptimalPlayer("optimal", settings.changed(observation="composition")))


class OptimalPlayer(Player):
    """Solves every decision, from the `composition` observation."""

    affordable_rounds = 250_000

    def makes_side_bet(self, sight: Sight) -> Flags:
        return wins_on_the_side(sight, self.settings.rules)

    def play(self, sight: Sight, legal: Flags) -> Integers:
        from blackjack_env.solver.situations import solve_each

        rules = self.settings.rules
        solved = solve_each(rules, sight, legal, sight.unseen(rules.cards))
        return np.array([max(values, key=values.__getitem__) for values in solved], np.int64)

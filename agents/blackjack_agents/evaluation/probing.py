"""Any agent's play as a chart, found by showing it each hand."""

import itertools
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.indices import IndexPlay
from blackjack_agents.players.counts_from_cards import chart_of
from blackjack_agents.solver.hands import UpcardSolver
from blackjack_agents.solver.strategy import cards_left, counts_at, typical_shoe
from blackjack_env.engine.observation import Sight, encode
from blackjack_env.game import chart as charts
from blackjack_env.game.chart import HAND_NAMES, HANDS, UPCARDS, Chart
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    ACE,
    FIRST_BET,
    HIT,
    SHORT_ROWS,
    STAND,
    SURRENDER_EARLY,
    TEN,
    TOTALS,
    Action,
)


def neutral_count(agent: Agent) -> int:
    """0, unless the agent's system is unbalanced."""
    return round(float(counts_at(agent.settings, np.zeros(1))[0]))


def usual_counts(agent: Agent) -> range:
    """The whole counts that matter: those like Hi-Lo's -8 to +10."""
    low, high = np.rint(counts_at(agent.settings, np.array([-8.0, 10.0]))).astype(int)
    return range(low, high + 1)


def hands_met(rules: Rules) -> dict[str, int]:
    """The rows worth showing. 21 stands by itself, and 2,2 and A,A are met as pairs."""
    unmet = ["hard 21", "soft 21"]
    if rules.max_hands > 1:
        unmet += ["hard 4", "soft 12"]
    met = {hand: row for hand, row in HANDS.items() if hand not in unmet}
    return met | (charts.SHORT_HANDS if rules.charlie else {})


def chart_at(agent: Agent, count: int) -> Chart:
    """What the agent plays at this floored count, and what it falls back to."""
    agent = chart_of(agent) or agent
    chart = charts.empty_chart()
    chart[:] = STAND
    rules = agent.settings.rules
    hands = [(row, upcard) for row in HAND_NAMES if _cards(row) for upcard in UPCARDS]
    options = {
        (row, upcard): UpcardSolver(rules, upcard).opening_plays(
            sum(_cards(row)), ACE in _cards(row), row >= charts.pair(ACE)
        )
        for row, upcard in hands
    }
    boldest = dict.fromkeys(hands, Action.SURRENDER)
    while options:  # ask again without the action chosen, until it is a hit or a stand
        for hand, action in zip(list(options), _ask(agent, count, options), strict=True):
            legal = options.pop(hand)
            if action in legal and action <= boldest[hand]:
                chart[hand] |= 1 << action
                boldest[hand] = action
            if action in legal and action > Action.HIT:
                options[hand] = [other for other in legal if other != action]
    offers = {
        hand: [Action.SURRENDER, Action.DECLINE]
        for hand in hands
        if rules.may_surrender_early(hand[1])
    }
    for hand, action in zip(offers, _ask(agent, count, offers), strict=True):
        if action == Action.SURRENDER:
            chart[hand] |= SURRENDER_EARLY
    longer = itertools.product(charts.SHORT_HANDS.values() if rules.charlie else (), UPCARDS)
    draws = {hand: [Action.STAND, Action.HIT] for hand in longer}
    for hand, action in zip(draws, _ask(agent, count, draws), strict=True):
        if action == Action.HIT:
            chart[hand] |= HIT
    return chart


def insures_at(agent: Agent, count: int) -> bool:
    offer = {(charts.hard(15), ACE): [Action.INSURE, Action.DECLINE]}
    return _ask(agent, count, offer) == [Action.INSURE]


def flips(agent: Agent) -> list[IndexPlay]:
    """Each count at which one of the agent's plays changes, within the usual counts."""
    agent = chart_of(agent) or agent
    if not agent.settings.shows_count:
        return []
    counts, found = usual_counts(agent), []
    if agent.settings.rules.insurance:
        choices = [
            Action.INSURE if insures_at(agent, count) else Action.DECLINE for count in counts
        ]
        found += _changes("insurance", ACE, counts, choices)
    by_count = np.array([chart_at(agent, count) for count in counts])
    hands = [hand for hand in hands_met(agent.settings.rules) if hand in HANDS]
    for hand, upcard in itertools.product(hands, UPCARDS):
        row = HANDS[hand]
        cells = by_count[:, row, upcard].tolist()
        early = [Action.SURRENDER if cell & SURRENDER_EARLY else Action.DECLINE for cell in cells]
        found += _changes(hand, upcard, counts, early)
        for bolder in (Action.SURRENDER, Action.SPLIT, Action.DOUBLE, Action.HIT):
            if row < charts.pair(ACE) or bolder >= Action.SPLIT:
                plays = [_boldest_in(cell, bolder) for cell in cells]
                found += [
                    one for one in _changes(hand, upcard, counts, plays) if one.bolder == bolder
                ]
    return found


def _boldest_in(cell: int, limit: Action) -> Action:
    """Of the cell's plays that are no bolder than the limit."""
    return max(play for play in Action if play <= limit and cell & 1 << play)


def _changes(hand: str, upcard: int, counts: range, plays: list[Action]) -> list[IndexPlay]:
    steps = zip(counts[1:], plays[1:], plays, strict=False)
    return [
        IndexPlay(hand, upcard, count, now, before) for count, now, before in steps if now != before
    ]


def _cards(row: int) -> tuple[int, ...]:
    """Two cards that make the row's hand; none for 21, which stands by itself."""
    if row >= charts.pair(ACE):
        return (row - charts.pair(0),) * 2
    if row >= charts.soft(12):
        return (ACE, row - charts.soft(11)) if row < charts.soft(21) else ()
    high = min(row - 2, TEN)
    return (high, row - high) if row < charts.hard(21) else ()


def _ask(agent: Agent, count: int, options: dict[tuple[int, int], list[Action]]) -> list[Action]:
    """In the middle of the range of counts that floor to this one."""
    if not options:
        return []
    settings, left = agent.settings, cards_left(agent.settings.rules)
    balanced = settings.count_system.balanced
    middle = count + 0.5 * (balanced and settings.true_count == "exact")
    situations: list[dict[str, Any]] = []
    for (row, upcard), legal in options.items():
        short, row = (0, row) if row < SHORT_ROWS else divmod(row - SHORT_ROWS + TOTALS, TOTALS)
        cards = _cards(row)
        soft, pair = ACE in cards, cards[0] == cards[1] and not short
        by_total = pair and row < charts.pair(ACE)  # which comes up once no more splits are allowed
        unseen = typical_shoe(settings, [*cards, upcard], middle)
        situations.append(
            {
                "legal": [action in legal for action in Action],
                "total": sum(cards) + 10 * soft,
                "soft": soft,
                "pair": pair,
                "splits": settings.rules.max_hands - 1 if by_total else 0,
                "upcard": upcard,
                "cards": settings.rules.charlie - short if short else 2,
                "bet": settings.smallest_bet,
                "depth": 1 - unseen.sum() / settings.rules.cards,
                "shares": unseen / unseen.sum(),
                "running_count": middle * left / 52 if balanced else middle,
                "true_count": middle if balanced else middle * 52 / left,
            }
        )
    rows = encode(settings, situations)
    masks = np.zeros((len(rows), settings.actions), bool)
    masks[:, :FIRST_BET] = Sight(rows).legal
    return list(agent.seeded(0).predict(rows, action_masks=masks)[0])

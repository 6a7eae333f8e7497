"""Any agent's play as a chart, found by showing it each hand.

A cell holds a play and its fallbacks. So an agent that would double 11 is shown another 11, of
three cards, on which it cannot; and one that would surrender is shown the hand after a split.
"""

import functools
import itertools
import math
import operator
from typing import NamedTuple

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.evaluation.staged_hands import Deal, StagedHands, staged
from blackjack_agents.indices import IndexPlay, allowed_bits
from blackjack_agents.players.chart_agent import ChartPlayer, chart_of
from blackjack_agents.solver.strategy import equivalent_counts, solved_chart
from blackjack_env.game import chart as charts
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import HAND_NAMES, HANDS, UPCARDS, Chart
from blackjack_env.game.paytable import paytable
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    ACE,
    FIRST_BET,
    FIRST_CHARLIE_ROW,
    FIRST_SPECIAL_ROW,
    FULL_SHARES,
    HIT,
    INSURE,
    STAND,
    SURRENDER_EARLY,
    TEN,
    Action,
    Kind,
    Phase,
)
from blackjack_env.observation.sight import write
from blackjack_env.policies.contract import layout_for
from blackjack_env.support.array_types import Flags

INSURANCE_DEAL = Deal(ACE, (TEN, 5), phase=Phase.INSURANCE)
LOWEST_USUAL_STAND = {False: 17, True: 18}
"""By softness. A fallback that the table never calls for is filled in by these totals."""


def neutral_count(agent: Agent) -> int:
    """The count of a neutral shoe: 0, unless the agent's system is unbalanced."""
    return round(float(equivalent_counts(agent.settings, np.zeros(1))[0]))


def usual_counts(agent: Agent) -> range:
    """The whole counts that matter: those like Hi-Lo's -8 to +10."""
    low, high = np.rint(equivalent_counts(agent.settings, np.array([-8.0, 10.0]))).astype(int)
    return range(low, high + 1)


def hands_met(rules: Rules) -> dict[str, int]:
    """The rows worth showing. 21 stands by itself, and 2,2 and A,A are met as pairs."""
    unmet = ["hard 21", "soft 21"]
    if rules.max_hands > 1:
        unmet += ["hard 4", "soft 12"]
    met = {hand: row for hand, row in HANDS.items() if hand not in unmet}
    return met | (charts.NEAR_CHARLIE_HANDS if rules.charlie else {}) | charts.special_hands(rules)


def cells_off_basic(counter: ChartPlayer) -> list[tuple[int, int]]:
    """The row and upcard of each cell that has no index, and yet is not basic strategy."""
    rules = counter.settings.rules
    allowed = allowed_bits(rules)
    by_count = counter.as_allowed().charts & allowed
    both = basic_strategy(rules), solved_chart(rules)
    basics = [charts.completed(chart) & allowed for chart in both]
    found = []
    for row, upcard in itertools.product(hands_met(rules).values(), UPCARDS):
        codes = {
            charts.code_of(cell) for cell in np.unique(by_count[:, row, upcard] & ~np.uint8(INSURE))
        }
        if len(codes) == 1 and not codes & {charts.code_of(basic[row, upcard]) for basic in basics}:
            found.append((row, upcard))
    return found


def cells_shown_at(agent: Agent, count: int) -> Flags:
    """By row and upcard, whether the table can deal a chart's hand at this floored count.

    A shallow shoe cannot: with a shuffle after each round, the hand itself sets the count.
    """
    agent = agent.without_tally()
    shown = np.ones(charts.empty_chart().shape, bool)
    if chart_of(agent) or not agent.settings.shows_count:
        return shown
    deals = _deals_by_cell(agent.settings.rules)
    hands = _staged(agent, tuple(itertools.chain.from_iterable(deals.values())))
    counts = np.floor(hands.sight_at(count).count(agent.settings.count_system.balanced))
    for cell, own_deals in deals.items():
        rows = [hands.possible[deal] for deal in own_deals if deal in hands.possible]
        shown[cell] = (counts[rows] == count).all()
    return shown


def share_shown_at(agent: Agent, count: int) -> float:
    """The share of a chart's usual cells that the table can deal at this floored count."""
    rows = [row for hand, row in hands_met(agent.settings.rules).items() if hand in HANDS]
    return float(cells_shown_at(agent, count)[np.ix_(rows, UPCARDS)].mean())


def chart_at(agent: Agent, count: int) -> Chart:
    """What the agent plays at this floored count, and what it falls back to."""
    agent = agent.without_tally()
    rules = agent.settings.rules
    deals = _deals_by_cell(rules)
    answers = _answers(agent, tuple(itertools.chain.from_iterable(deals.values())), count)
    special = tuple(
        deal for (row, _), own in deals.items() if row in charts.SPECIAL for deal in own
    )
    fallbacks = _answers(agent, special, count, boldest=Action.HIT) if special else {}
    chart = charts.empty_chart()
    chart[:FIRST_SPECIAL_ROW] = STAND
    for (row, upcard), own_deals in deals.items():
        own = [(deal, answers[deal]) for deal in own_deals if deal in answers]
        plays = [answer for deal, answer in own if deal.phase == Phase.PLAY]
        if row in charts.SPECIAL:
            plays += [fallbacks[deal] for deal, _ in own if Action.HIT in answers[deal].legal]
        chart[row, upcard] = _cell(row, plays, chart[:, upcard])
        for deal, answer in own:
            if deal.phase == Phase.EARLY_SURRENDER and answer.play == Action.SURRENDER:
                chart[row, upcard] |= SURRENDER_EARLY
    return charts.completed(chart) & allowed_bits(rules) if rules.is_a_variant else chart


def insures_at(agent: Agent, count: int) -> bool:
    """It also refuses an agent that cannot be questioned, whether or not insurance is offered."""
    answers = _answers(agent.without_tally(), (INSURANCE_DEAL, Deal(ACE, (TEN, 5))), count)
    return INSURANCE_DEAL in answers and answers[INSURANCE_DEAL].play == Action.INSURE


def flips(agent: Agent) -> list[IndexPlay]:
    """Each count at which one of the agent's plays changes, within the usual counts."""
    agent = agent.without_tally()
    if not agent.settings.shows_count:
        return []
    usual = np.array(usual_counts(agent))
    shown = np.array([cells_shown_at(agent, count) for count in usual.tolist()])
    found = []
    if agent.settings.rules.insurance:
        counts = usual[shown[:, charts.hard(sum(INSURANCE_DEAL.first_two)), ACE]].tolist()
        choices = [
            Action.INSURE if insures_at(agent, count) else Action.DECLINE for count in counts
        ]
        found += _changes("insurance", ACE, counts, choices)
    by_count = np.array([chart_at(agent, count) for count in usual.tolist()])
    hands = [hand for hand in hands_met(agent.settings.rules) if hand in HANDS]
    for hand, upcard in itertools.product(hands, UPCARDS):
        row = HANDS[hand]
        is_shown = shown[:, row, upcard]
        counts, cells = usual[is_shown].tolist(), by_count[is_shown, row, upcard].tolist()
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
    """The cell's play if none bolder than the limit is allowed. Bolder is a higher number."""
    return max(play for play in Action if play <= limit and cell & 1 << play)


def _changes(hand: str, upcard: int, counts: list[int], plays: list[Action]) -> list[IndexPlay]:
    steps = zip(counts[1:], plays[1:], plays, strict=False)
    return [
        IndexPlay(hand, upcard, count, now, before) for count, now, before in steps if now != before
    ]


class _Answer(NamedTuple):
    play: Action
    legal: list[Action]


def _staged(agent: Agent, deals: tuple[Deal, ...]) -> StagedHands:
    return staged(deals, agent.settings, layout_for(agent, agent.settings))


def _answers(
    agent: Agent, deals: tuple[Deal, ...], count: int, boldest: Action = Action.DECLINE
) -> dict[Deal, _Answer]:
    """The agent's play at each of these deals that its table can have, up to the `boldest`."""
    hands = _staged(agent, deals)
    rows = np.array(list(hands.possible.values()))
    sight, masks = hands.sight_at(count).only(rows), hands.masks[rows]
    masks[:, boldest + 1 :] = False
    write(sight, "legal", masks[:, :FIRST_BET])
    if chart := chart_of(agent):  # a chart can be read at any count, even one that no shoe has
        plays = chart.play_at(sight, masks[:, :FIRST_BET], count)
    else:
        plays, _ = agent.seeded(0).act(sight, masks, None, np.zeros(len(rows), bool))
    answers = {}
    for deal, play, mask in zip(hands.possible, plays.tolist(), masks.tolist(), strict=True):
        legal = [action for action in Action if mask[action]]
        fallback = Action.DECLINE if Action.DECLINE in legal else Action.STAND
        answers[deal] = _Answer(Action(play) if play in legal else fallback, legal)
    return answers


def _cell(row: int, answers: list[_Answer], column: Chart) -> int:
    """A cell's bits, from the answers to its deals, which allow fewer and fewer plays.

    `column` has the cells that have been filled in against the same upcard, which are the totals'
    by the time that a pair needs them.
    """
    if row in charts.SPECIAL:
        return functools.reduce(operator.or_, (STAND | 1 << play for play, _ in answers), 0)
    if row >= FIRST_CHARLIE_ROW:
        # These rows say only whether a card is taken. Whether to double is in the total's row.
        draws = any(answer.play in (Action.HIT, Action.DOUBLE) for answer in answers)
        return STAND | (HIT if draws else 0)
    total, soft = _total_of(_two_cards(row))
    if row < charts.pair(ACE):
        answers = [answer for answer in answers if Action.SPLIT not in answer.legal]
        otherwise = HIT if total < LOWEST_USUAL_STAND[soft] else 0
    else:  # once a pair cannot be split, it is played as its total
        answers = answers[:1] + [answer for answer in answers[1:] if Action.SPLIT in answer.legal]
        otherwise = int(column[charts.total_row(total, soft)])

    cell, boldest_left = STAND, Action.SURRENDER
    for play, legal in answers:
        if max(legal) <= boldest_left:
            cell |= 1 << play
            if play in (Action.STAND, Action.HIT, Action.SPLIT):
                return cell
            boldest_left = Action(play - 1)
    milder_plays = (2 << boldest_left) - 1
    return cell | (otherwise & milder_plays)


def _special_deals(rules: Rules, upcard: int, kind: Kind, plain: int) -> list[Deal]:
    total, soft = charts.total_of_row(plain)
    if kind == Kind.DOUBLED:
        return [Deal(upcard, (6, 5), ((Action.DOUBLE, total - 11),))]
    if kind == Kind.FOR_A_BONUS:
        draws = np.argwhere(paytable(rules).bonus_draws).tolist()
        return [Deal(upcard, (low, high)) for low, high in draws if low + high == total][:1]
    if kind != Kind.FREE:
        return _by_hitting(upcard, total, soft, kind.cards)
    # The split pair is of neither aces nor tens, if it can be helped. Hard 20 takes three cards.
    cards = (9, 5, 6) if plain == charts.hard(20) else _two_cards(plain)
    kept, *drawn = sorted(cards, key=lambda card: card in (ACE, TEN))
    if plain < charts.pair(ACE) and drawn == [kept]:
        return []
    first_hand_s = 7 if kept != 7 else 9
    return [
        Deal(upcard, (kept, kept), ((Action.SPLIT, first_hand_s),), on_the_new_hand=tuple(drawn))
    ]


@functools.lru_cache(maxsize=8)
def _deals_by_cell(rules: Rules) -> dict[tuple[int, int], list[Deal]]:
    """By row and upcard, the ways to meet that hand, from the most legal plays to the fewest."""
    cells: dict[tuple[int, int], list[Deal]] = {}
    for row, upcard in itertools.product(HAND_NAMES, UPCARDS):
        if row in (charts.hard(21), charts.soft(21)):  # which stand by themselves
            continue
        first, second = cards = _two_cards(row)
        deals = [Deal(upcard, cards)]
        # After a split, and for a pair also after as many splits as the table allows.
        for splits in sorted({1, rules.max_hands - 1} - {0}) if first == second else [1]:
            kept = max(cards)  # an ace would be dealt only one more card
            draws = [*[kept] * (splits - 1), min(cards)]
            deals.append(Deal(upcard, (kept, kept), tuple((Action.SPLIT, one) for one in draws)))
        deals += _by_hitting(upcard, *_total_of(cards), length=3)
        if rules.may_surrender_early(upcard):
            deals.append(Deal(upcard, cards, phase=Phase.EARLY_SURRENDER))
        cells[row, upcard] = deals
    for name, row in charts.NEAR_CHARLIE_HANDS.items() if rules.charlie else ():
        total, soft, short = charts.parse_near_charlie_hand(name)
        for upcard in UPCARDS:
            cells[row, upcard] = _by_hitting(upcard, total, soft, rules.charlie - short)
    for row, upcard in itertools.product(charts.special_hands(rules).values(), UPCARDS):
        cells[row, upcard] = _special_deals(rules, upcard, *charts.SPECIAL[row])
    return cells


def _two_cards(row: int) -> tuple[int, int]:
    """Two cards that make a row's hand. Those for a total are a pair only if they must be."""
    if row >= charts.pair(ACE):
        value = row - charts.pair(0)
        return value, value
    if row >= charts.soft(12):
        return ACE, row - charts.soft(11)
    high = min(row - 2, TEN)
    return high, row - high


def _total_of(cards: tuple[int, ...]) -> tuple[int, bool]:
    """A hand's total, and whether it is soft."""
    soft = ACE in cards and sum(cards) <= 11
    return sum(cards) + 10 * soft, soft


def _by_hitting(upcard: int, total: int, soft: bool, length: int) -> list[Deal]:
    """A deal that is hit to this total with so many cards, if any can be."""
    if (cards := _likeliest_cards(total, soft, length)) is None:
        return []
    return [Deal(upcard, (cards[0], cards[1]), tuple((Action.HIT, card) for card in cards[2:]))]


@functools.cache
def _likeliest_cards(total: int, soft: bool, length: int) -> tuple[int, ...] | None:
    """Highest first, so that an ace comes last, and never makes a 21 on the way."""

    def chance(cards: tuple[int, ...]) -> float:
        repeats = math.prod(math.factorial(cards.count(value)) for value in set(cards))
        return math.prod(FULL_SHARES[value - 1] for value in cards) / repeats

    hands = itertools.combinations_with_replacement(range(TEN, 0, -1), length)
    fitting = [cards for cards in hands if _total_of(cards) == (total, soft)]
    playable = [cards for cards in fitting if _total_of(cards[:-1])[0] < 21]
    return max(playable, key=chance, default=None)

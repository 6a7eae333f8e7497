"""Strategy worked out by the solver: charts, effects of removal, and index plays."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from blackjack_agents.indices import IndexPlay
from blackjack_agents.solver.hands import ONE, ActionValues, AllHands, UpcardSolver, round_worth
from blackjack_env.game import chart as charts
from blackjack_env.game.chart import HAND_NAMES, UPCARDS, Chart
from blackjack_env.game.counts import CountSystem
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE, HIT, STAND, SURRENDER_EARLY, TEN, Action
from blackjack_env.support.arrays import Floats

Gains = dict[int, float]
"""For each bit of a chart's cell, what its action gains over the best milder one."""

TILTS = np.arange(-12.0, 13, 3)
"""The counts at which plays are solved, on Hi-Lo's scale. Indices are interpolated between them."""


def basic_chart(rules: RulesLike = None, **changes: Any) -> dict[str, dict[str, str]]:
    """The best chart by hand total for a full shoe, as codes by hand and upcard.

    `rules` is anything that `Rules.of` takes, and other keywords change single rules.

    >>> basic_chart(decks=1)["hard 8"]["6"]
    'Dh'
    """
    return charts.as_codes(solved_chart(Rules.of(rules, **changes)))


def effects_of_removal(rules: RulesLike = None, **changes: Any) -> tuple[float, ...]:
    """The change in a round's value, in bets, when one card leaves a full shoe: ace to ten.

    The play is perfect, but never insures. `rules` is anything that `Rules.of` takes, and other
    keywords change single rules.
    """
    return _effects(Rules.of(rules, **changes))


@functools.lru_cache(maxsize=32)
def _effects(table: Rules) -> tuple[float, ...]:
    full = np.array(table.full_shoe, float)
    whole, *lacking = (round_worth(table, full - card, insure=False) for card in ONE)
    return tuple(worth - whole for worth in lacking)


def index_plays(rules: RulesLike = None, **keywords: Any) -> list[IndexPlay]:
    """The counts at which the plays of `basic_chart` change, and at which insurance wins.

    `rules` and the keywords are as for environments. Only the rules, `count` and `true_count`
    matter.
    """
    settings = Settings().changed(rules=rules, **keywords)
    relevant = Settings(rules=settings.rules, count=settings.count, true_count=settings.true_count)
    return list(_index_plays(relevant, relevant.count_system))


def solved_chart(rules: Rules) -> Chart:
    chart = charts.empty_chart()
    chart[:] = STAND
    for (row, upcard), gains in chart_gains(rules).items():
        chart[row, upcard] |= sum(bit for bit, gain in gains.items() if gain > 0)
    return chart


@functools.lru_cache(maxsize=32)
def chart_gains(rules: Rules) -> dict[tuple[int, int], Gains]:
    """By row and upcard, averaged over the two-card hands that the cell covers."""
    cells: dict[tuple[int, int], Gains] = defaultdict(dict)
    for upcard in UPCARDS:
        hands = AllHands(UpcardSolver(rules, upcard), rules.full_shoe - ONE[upcard])
        for row, openings in _openings_by_row(hands).items():
            for first, second, share in openings:
                unseen, values = hands.unseen(first, second), hands.action_values(first, second)
                _add_gains(cells[row, upcard], hands.upcard, unseen, values, row, share)
        for name, row in charts.SHORT_HANDS.items() if rules.charlie else ():
            total, soft, short = charts.short_hand(name)
            cells[row, upcard] = {HIT: hands.gain_from_a_hit(rules.charlie - short, total, soft)}
    return cells


def _row(hard: int, aces: bool) -> int:
    return charts.soft(hard + 10) if aces and hard <= 11 else charts.hard(hard)


def _openings_by_row(hands: AllHands) -> dict[int, list[tuple[int, int, float]]]:
    """The two-card hands in each row, with their shares. A total has pairs only if it must."""
    rows = defaultdict(list)
    pairs_last = sorted(hands.openings(), key=lambda opening: opening[0] == opening[1])
    for first, second, chance in pairs_last:
        total = _row(first + second, first == ACE)
        if first == second:
            rows[charts.pair(first)].append((first, second, chance))
        if (first, second) != (ACE, TEN) and (first != second or total not in rows):
            rows[total].append((first, second, chance))
    totals = {row: sum(chance for _, _, chance in found) for row, found in rows.items()}
    return {
        row: [(first, second, chance / totals[row]) for first, second, chance in found]
        for row, found in rows.items()
    }


def _add_gains(
    gains: Gains, upcard: UpcardSolver, unseen: Floats, values: ActionValues, row: int, share: float
) -> None:
    best = values[Action.STAND]
    for action in sorted(values)[1:]:
        if action != Action.SPLIT or row >= charts.pair(ACE):
            gains[1 << action] = gains.get(1 << action, 0) + share * (values[action] - best)
            best = max(best, values[action])
    if upcard.rules.may_surrender_early(upcard.value):
        gain = -0.5 - upcard.before_peek(unseen, best)
        gains[SURRENDER_EARLY] = gains.get(SURRENDER_EARLY, 0) + share * gain


def typical_shoe(settings: Settings, seen: list[int], count: float) -> Floats:
    """The average unseen cards at this count, part-way through a shoe, with `seen` on the table."""
    rules, system = settings.rules, settings.count_system
    cards = cards_left(rules)
    shares = rules.full_shoe - ONE[seen].sum(axis=0)
    shares /= shares.sum()
    wanted = -count / 52 if system.balanced else (system.pivot - count) / cards
    gaps = system.tags - shares @ system.tags
    tilt = (wanted - shares @ system.tags) / (shares @ gaps**2 or 1)
    tilted = np.maximum(shares * (1 + tilt * gaps), 0)
    return np.asarray(cards * tilted / tilted.sum())


def cards_left(rules: Rules) -> int:
    """At the depth where counts that matter tend to come up."""
    return max(round(rules.cards * (1 - 0.6 * rules.penetration)), 30)


def counts_at(settings: Settings, tilts: Floats) -> Floats:
    """This system's counts when the shoe is as rich as it is at these Hi-Lo true counts."""
    system = settings.count_system
    true_counts = tilts * system.level
    if system.balanced:
        return true_counts
    return system.pivot + (true_counts - system.imbalance) / 52 * cards_left(settings.rules)


@functools.lru_cache(maxsize=32)
def _index_plays(settings: Settings, system: CountSystem) -> tuple[IndexPlay, ...]:
    """`system` is for the cache, since the tags behind a name can be changed."""
    rules, counts = settings.rules, counts_at(settings, TILTS)
    chart, plays = solved_chart(rules), []
    if rules.insurance:
        gains = [
            UpcardSolver(rules, ACE).insurance(typical_shoe(settings, [ACE], at)) for at in counts
        ]
        plays += _flip(
            settings, counts, gains, "insurance", ACE, Action.INSURE, lambda _: Action.DECLINE
        )

    for upcard in UPCARDS:
        hands = AllHands(UpcardSolver(rules, upcard), rules.full_shoe - ONE[upcard])
        for row, openings in sorted(_openings_by_row(hands).items()):
            by_count = [_gains_at(settings, hands.upcard, row, openings, at) for at in counts]
            cell = chart[row, upcard]
            is_pair = row >= charts.pair(ACE)
            follows_total = is_pair and cell == chart[charts.unsplit(openings[0][0]), upcard]
            for bit in by_count[0]:
                bolder = (
                    Action.SURRENDER if bit == SURRENDER_EARLY else Action(bit.bit_length() - 1)
                )
                own = bolder == Action.SPLIT or (bolder > Action.SPLIT and not follows_total)
                if not is_pair or own:
                    gains = [at[bit] for at in by_count]
                    milder = functools.partial(_best_milder, bit, counts, by_count)
                    plays += _flip(settings, counts, gains, HAND_NAMES[row], upcard, bolder, milder)
    return tuple(plays)


def _gains_at(
    settings: Settings,
    upcard: UpcardSolver,
    row: int,
    openings: list[tuple[int, int, float]],
    count: float,
) -> Gains:
    gains: Gains = {}
    for first, second, share in openings:
        unseen = typical_shoe(settings, [first, second, upcard.value], count)
        hand = first + second, first == ACE
        plays = upcard.opening_plays(*hand, pair=row >= charts.pair(ACE))
        _add_gains(gains, upcard, unseen, upcard.action_values(unseen, *hand, plays), row, share)
    return gains


def _best_milder(bit: int, counts: Floats, by_count: list[Gains], count: float) -> Action:
    """The best play at this count, if the bit's action is not taken."""
    if bit == SURRENDER_EARLY:
        return Action.DECLINE
    gaining = (
        other
        for other in by_count[0]
        if other < bit and np.interp(count, counts, [at[other] for at in by_count]) > 0
    )
    return Action(max(gaining, default=STAND).bit_length() - 1)


def _flip(
    settings: Settings,
    counts: Floats,
    gains: list[float],
    hand: str,
    upcard: int,
    bolder: Action,
    milder_at: Callable[[float], Action],
) -> list[IndexPlay]:
    """The index, if there is one, where the gain changes sign nearest to a neutral shoe."""
    changes = np.flatnonzero(np.diff(np.array(gains) > 0))
    if not len(changes) or np.isnan(gains).any():
        return []
    at = min(changes, key=lambda at: abs(TILTS[at] + TILTS[at + 1]))
    crossing = counts[at] + (counts[at + 1] - counts[at]) * gains[at] / (gains[at] - gains[at + 1])
    # An index stands for a range of counts, and should hold if it does at the middle of the range.
    middle = {"round": 0.0, "truncate": math.copysign(0.5, crossing)}.get(settings.true_count, 0.5)
    index = math.ceil(crossing - middle * settings.count_system.balanced)
    milder = milder_at(crossing)
    actions = (bolder, milder) if gains[at + 1] > 0 else (milder, bolder)
    return [IndexPlay(hand, upcard, index, *actions)]

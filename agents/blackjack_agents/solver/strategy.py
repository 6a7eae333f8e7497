"""Strategy worked out by the solver: charts, effects of removal, and index plays.

Actions are ranked from mild to bold in the order of `Action`: stand, hit, double, split, surrender.
A chart's cell has a bit for each action that beats all the milder ones.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.cache import cached
from blackjack_agents.indices import IndexPlay, choice_of, has_own_index
from blackjack_agents.solver.depths import mixtures_by_running_count
from blackjack_env.game import chart as charts
from blackjack_env.game.chart import HAND_NAMES, UPCARDS, Chart
from blackjack_env.game.counts import CountSystem
from blackjack_env.game.paytable import paytable
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.settings import Settings, check_count_fits
from blackjack_env.kernel.codes import (
    ACE,
    DOUBLE,
    FIRST_SPECIAL_ROW,
    HIT,
    SPECIAL_ROWS,
    STAND,
    SURRENDER,
    SURRENDER_EARLY,
    SURRENDER_RESULT,
    TEN,
    Action,
    Kind,
)
from blackjack_env.solver.hands import (
    FREE,
    ONE_CARD,
    PLAIN,
    ActionValues,
    AllHands,
    UpcardSolver,
    exact_round_value,
)
from blackjack_env.solver.leaves import Held
from blackjack_env.support.array_types import Floats

Gains = dict[int, float]
"""For each bit of a chart's cell, what its action gains over the best milder one."""

SOLVED_TRUE_COUNTS = np.arange(-12.0, 13, 3)
"""The counts at which plays are solved, on Hi-Lo's scale. Indices are interpolated between them."""
TYPICAL_DEPTH = 0.6
"""How far towards the cut card the counts that matter tend to come up, as a share of the way."""
FEWEST_CARDS_LEFT = 30
"""A typical shoe is never smaller than this, so that a round is unlikely to run it dry."""


def basic_chart(rules: RulesLike = None, **changes: Any) -> dict[str, dict[str, str]]:
    """The best chart by hand total for a full shoe, as codes by hand and upcard.

    `rules` is anything that `Rules.of` takes, and other keywords change single rules.

    >>> basic_chart(decks=1)["hard 8"]["6"]
    'Dh'
    """
    table = Rules.of(rules, **changes)
    return charts.as_codes(solved_chart(table), table)


def effects_of_removal(rules: RulesLike = None, **changes: Any) -> tuple[float, ...]:
    """The change in a round's value, in bets, when one card leaves a full shoe: ace to ten.

    The play is perfect, but never insures. `rules` is anything that `Rules.of` takes, and other
    keywords change single rules.
    """
    table = Rules.of(rules, **changes)
    table.refuse_a_side_bet("effects_of_removal")
    return _effects(table)


@functools.lru_cache(maxsize=32)
def _effects(table: Rules) -> tuple[float, ...]:
    full = np.array(table.full_shoe, float)
    # The first row of ONE_CARD is empty, so the first shoe is the full one.
    whole, *lacking = (exact_round_value(table, full - card, insure=False) for card in ONE_CARD)
    return tuple(worth - whole for worth in lacking)


def index_plays(rules: RulesLike = None, **keywords: Any) -> list[IndexPlay]:
    """The counts at which the plays of `basic_chart` change, and at which insurance wins.

    `rules` and the keywords are as for environments. Only the rules, `count` and `true_count`
    matter.
    """
    settings = Settings().changed(rules=rules, **keywords)
    relevant = _index_settings(settings)
    return list(_index_plays(relevant, relevant.count_system))


def solved_chart(rules: Rules) -> Chart:
    """The best chart for a full shoe: each cell has the bit of every action that gains."""
    cells = cached("chart", rules.main_game, lambda: _solve_chart(rules.main_game).tolist())
    return np.array(cells, np.uint8)


def _solve_chart(rules: Rules) -> Chart:
    chart = charts.empty_chart()
    chart[:FIRST_SPECIAL_ROW] = STAND
    for (row, upcard), gains in chart_gains(rules).items():
        chart[row, upcard] = STAND | sum(bit for bit, gain in gains.items() if gain > 0)
    return chart


@functools.lru_cache(maxsize=32)
def chart_gains(rules: Rules) -> dict[tuple[int, int], Gains]:
    """Each cell's gains, by row and upcard, averaged over the hands that the cell covers."""
    cells: dict[tuple[int, int], Gains] = defaultdict(dict)
    for upcard in UPCARDS:
        hands = AllHands(UpcardSolver(rules, upcard), rules.full_shoe - ONE_CARD[upcard])
        for row, openings in _openings_by_row(hands).items():
            for first, second, share in openings:
                unseen, values = hands.unseen(first, second), hands.action_values(first, second)
                _add_gains(cells[row, upcard], hands.upcard, unseen, values, row, share)
        for name, row in charts.NEAR_CHARLIE_HANDS.items() if rules.charlie else ():
            total, soft, short = charts.parse_near_charlie_hand(name)
            gains = hands.gains_over_standing(rules.charlie - short, total, soft)
            cells[row, upcard] = {HIT: float(gains[Action.HIT])}
        for row in charts.special_hands(rules).values():
            if found := _special_gains(hands, *charts.SPECIAL[row]):
                cells[row, upcard] = found
    return cells


def _special_gains(hands: AllHands, kind: Kind, plain_row: int) -> Gains:
    """Those of a special row's cell. There are none if no hand can come to it."""
    upcard, rules, gains = hands.upcard, hands.upcard.rules, Gains()
    total, soft = charts.total_of_row(plain_row)
    if kind == Kind.DOUBLED:
        plays, held = [Action.STAND, Action.SURRENDER], Held(doubled=True)
        values = upcard.action_values(hands.shoe, total, False, plays, cards=3, held=held)
        return {SURRENDER: values[Action.SURRENDER] - values[Action.STAND]}
    if kind >= Kind.THREE_CARDS:
        if upcard.to_charlie(kind.cards) <= 0:
            return {}
        _, hit, double = hands.gains_over_standing(kind.cards, total, soft).tolist()
        may_double = rules.double_any_cards and rules.may_double(total, soft)
        return {HIT: hit, DOUBLE: may_double * (double - max(hit, 0))} if hit or double else {}
    held = FREE if kind == Kind.FREE else PLAIN
    for first, second, share in _openings_by_row(hands, kind == Kind.FOR_A_BONUS).get(
        plain_row, ()
    ):
        values = hands.action_values(first, second, held)
        _add_gains(gains, upcard, hands.unseen(first, second), values, plain_row, share)
    gains.pop(SURRENDER_EARLY, None)  # which is offered to a plain row
    return gains


def _row(hard: int, aces: bool) -> int:
    return charts.soft(hard + 10) if aces and hard <= 11 else charts.hard(hard)


def _openings_by_row(
    hands: AllHands, for_a_bonus: bool = False
) -> dict[int, list[tuple[int, int, float]]]:
    """The two-card hands in each row of the chart, as (first, second, share of the row).

    A pair counts towards its total's row only if no other two cards make that total. A blackjack
    has no choice to make, and is left out. The hands that draw to a bonus are listed only
    `for_a_bonus`, and then no others are.
    """
    rows, draws = defaultdict(list), paytable(hands.upcard.rules).bonus_draws
    pairs_last = sorted(hands.openings(), key=lambda opening: opening[0] == opening[1])
    for first, second, chance in pairs_last:
        total_row = _row(first + second, first == ACE)
        if first == second:
            rows[charts.pair(first)].append((first, second, chance))
        is_apart = draws[first, second] and (Kind.FOR_A_BONUS, total_row) in SPECIAL_ROWS
        if is_apart != for_a_bonus:
            continue
        if (first, second) != (ACE, TEN) and (first != second or total_row not in rows):
            rows[total_row].append((first, second, chance))
    row_chances = {row: sum(chance for _, _, chance in found) for row, found in rows.items()}
    return {
        row: [(first, second, chance / row_chances[row]) for first, second, chance in found]
        for row, found in rows.items()
    }


def _add_gains(
    gains: Gains, upcard: UpcardSolver, unseen: Floats, values: ActionValues, row: int, share: float
) -> None:
    """Add to a cell's `gains` those of one hand, weighted by its `share` of the row."""
    best = values[Action.STAND]
    for action in sorted(values)[1:]:  # all but standing, from mild to bold
        if action != Action.SPLIT or row >= charts.pair(ACE):
            bit = 1 << action
            gains[bit] = gains.get(bit, 0) + share * (values[action] - best)
            best = max(best, values[action])
    if upcard.rules.may_surrender_early(upcard.value):
        gain = SURRENDER_RESULT - upcard.before_peek(unseen, best)
        gains[SURRENDER_EARLY] = gains.get(SURRENDER_EARLY, 0) + share * gain


def typical_shoe(settings: Settings, seen: list[int], count: float) -> Floats:
    """The average unseen cards at this count, part-way through a shoe, with `seen` on the table.

    The count fixes the mean tag of the unseen cards. Each value's share moves in proportion to its
    tag's distance from the usual mean, by just enough to give the mean that is wanted:

        new share = share * (1 + tilt * (tag - usual mean))
        tilt = (wanted mean - usual mean) / (variance of the tags)
    """
    rules, system = settings.rules, settings.count_system
    cards = cards_left(rules)
    shares = rules.full_shoe - ONE_CARD[seen].sum(axis=0)
    shares /= shares.sum()
    # The unseen tags sum to -(true count) for each deck, or to pivot - (running count) in all.
    wanted_mean = -count / system.deck.size if system.balanced else (system.pivot - count) / cards
    usual_mean = shares @ system.tags
    gaps = system.tags - usual_mean
    variance = shares @ gaps**2
    tilt = (wanted_mean - usual_mean) / (variance or 1)
    tilted = np.maximum(shares * (1 + tilt * gaps), 0)
    return np.asarray(cards * tilted / tilted.sum())


def cards_left(rules: Rules) -> int:
    """The number of unseen cards at the depth where indices are worked out."""
    share_left = 1 - TYPICAL_DEPTH * rules.penetration
    return max(round(rules.cards * share_left), FEWEST_CARDS_LEFT)


def equivalent_counts(settings: Settings, tilts: Floats) -> Floats:
    """This system's counts when the shoe is as rich as it is at these Hi-Lo true counts."""
    system = settings.count_system
    true_counts = tilts * system.level
    if system.balanced:
        return true_counts - system.imbalance
    # running count = pivot + (true count - sum of a deck's tags) * decks left
    return system.pivot + (true_counts - system.imbalance) / system.deck.size * cards_left(
        settings.rules
    )


class _CountGrid(NamedTuple):
    """The counts at which gains are known, and how those follow from the typical shoes solved."""

    solved: tuple[float, ...]
    """The count of each typical shoe."""
    counts: Floats
    mixtures: Floats
    """For each of `counts`, the weight of each typical shoe."""


def _grid_for(settings: Settings, row: int | None, upcard: int) -> _CountGrid:
    """A true count means the same at every depth, and a running count does not.

    The row is None for insurance, which is offered on any hand.
    """
    system, solved = settings.count_system, equivalent_counts(settings, SOLVED_TRUE_COUNTS)
    if system.balanced:
        return _CountGrid(tuple(solved), solved, np.eye(len(solved)))
    tags = (0, *system.tags)
    in_hand = 2 * system.imbalance / system.deck.size  # the mean tags of two cards
    if row is not None and (openings := _openings(settings.rules, upcard).get(row)):
        in_hand = sum(share * (tags[first] + tags[second]) for first, second, share in openings)
    found = mixtures_by_running_count(settings, SOLVED_TRUE_COUNTS, in_hand + tags[upcard])
    return _CountGrid(tuple(solved), *found)


@functools.lru_cache(maxsize=32)
def _index_plays(settings: Settings, system: CountSystem) -> tuple[IndexPlay, ...]:
    """`system` is only part of the caches' keys, since the tags behind a name can be changed."""
    inputs = settings, system, SOLVED_TRUE_COUNTS.tolist()
    check_count_fits(settings)
    plays = cached("indices", inputs, lambda: _solve_indices(settings))
    return tuple(
        IndexPlay(hand, upcard, count, Action(at_or_above), Action(below))
        for hand, upcard, count, at_or_above, below in plays
    )


def _solve_indices(settings: Settings) -> list[IndexPlay]:
    """Solve every cell at each of SOLVED_TRUE_COUNTS, and find where its gains change sign."""
    rules = settings.rules
    chart, plays = solved_chart(rules), []
    if rules.insurance:
        grid = _grid_for(settings, None, ACE)
        gains = _insurance_gains(settings, grid)
        plays += _index_at_crossing(
            settings, grid, gains, "insurance", ACE, Action.INSURE, lambda _: Action.DECLINE
        )

    for upcard in UPCARDS:
        for row in sorted(_openings(rules, upcard)):
            grid = _grid_for(settings, row, upcard)
            by_bit = _gains_by_count(settings, grid, row, upcard)
            for bit, gains in by_bit.items():
                bolder = _action_of(bit)
                if has_own_index(chart, row, upcard, bolder):
                    milder = functools.partial(_best_milder, bit, grid.counts, by_bit)
                    plays += _index_at_crossing(
                        settings, grid, gains, HAND_NAMES[row], upcard, bolder, milder
                    )
    return plays


def gains_of_bolder(settings: Settings, play: IndexPlay, milder: int, counts: Floats) -> Floats:
    """What an index's bolder play gains over a milder `Action`, in bets, at these whole counts.

    The gain is 0 if either play is one that the solver does not weigh for that hand.
    """
    settings = _index_settings(settings)
    hand, upcard, bit = choice_of(play)
    grid = _grid_for(settings, charts.HANDS.get(hand), upcard)
    if hand == "insurance":
        gains = _insurance_gains(settings, grid)
    else:
        by_bit = _gains_by_count(settings, grid, charts.HANDS[hand], upcard)
        # Each action's value, less standing's, is its gain plus the best of the milder values.
        values = {STAND: np.zeros(len(grid.counts))}
        for other in sorted(by_bit):
            values[other] = by_bit[other] + np.max([*values.values()], axis=0)
        if bit == SURRENDER_EARLY and bit in by_bit:
            gains = by_bit[bit]
        elif {bit, 1 << milder} <= values.keys():
            gains = values[bit] - values[1 << milder]
        else:
            return np.zeros(len(counts))
    middles = [count + middle_of_range(settings, count) for count in counts.tolist()]
    return np.asarray(np.interp(middles, grid.counts, gains))


def _index_settings(settings: Settings) -> Settings:
    """Only the settings that bear on an index, so that the caches are shared."""
    return Settings(
        rules=settings.rules.main_game, count=settings.count, true_count=settings.true_count
    )


def _insurance_gains(settings: Settings, grid: _CountGrid) -> Floats:
    solver = UpcardSolver(settings.rules, ACE)
    solved = [solver.insurance_value(typical_shoe(settings, [ACE], at)) for at in grid.solved]
    return np.asarray(grid.mixtures @ solved)


def _gains_by_count(
    settings: Settings, grid: _CountGrid, row: int, upcard: int
) -> dict[int, Floats]:
    """For each bit of one cell, its gain at each count of the grid."""
    solved = _solved_gains(settings, settings.count_system, row, upcard, grid.solved)
    return {bit: grid.mixtures @ [gains[bit] for gains in solved] for bit in solved[0]}


@functools.lru_cache(maxsize=2048)
def _solved_gains(
    settings: Settings, system: CountSystem, row: int, upcard: int, counts: tuple[float, ...]
) -> list[Gains]:
    solver = UpcardSolver(settings.rules, upcard)
    openings = _openings(settings.rules, upcard).get(row, [])
    return [_gains_at(settings, solver, row, openings, count) for count in counts]


@functools.lru_cache(maxsize=32)
def _openings(rules: Rules, upcard: int) -> dict[int, list[tuple[int, int, float]]]:
    hands = AllHands(UpcardSolver(rules, upcard), rules.full_shoe - ONE_CARD[upcard])
    return _openings_by_row(hands)


def _action_of(bit: int) -> Action:
    """The action that one bit of a chart's cell stands for."""
    if bit == SURRENDER_EARLY:
        return Action.SURRENDER
    return Action(bit.bit_length() - 1)


def _gains_at(
    settings: Settings,
    upcard: UpcardSolver,
    row: int,
    openings: list[tuple[int, int, float]],
    count: float,
) -> Gains:
    """One cell's gains in the typical shoe for this count."""
    gains: Gains = {}
    for first, second, share in openings:
        unseen = typical_shoe(settings, [first, second, upcard.value], count)
        hand = first + second, first == ACE
        plays = upcard.opening_plays(*hand, pair=row >= charts.pair(ACE))
        values = upcard.action_values(unseen, *hand, plays, held=Held(values=(first, second)))
        _add_gains(gains, upcard, unseen, values, row, share)
    return gains


def _best_milder(bit: int, counts: Floats, by_bit: dict[int, Floats], count: float) -> Action:
    """The best play at this count, if the bit's action is not taken."""
    if bit == SURRENDER_EARLY:
        return Action.DECLINE
    gaining = (
        other
        for other, gains in by_bit.items()
        if other < bit and np.interp(count, counts, gains) > 0
    )
    return _action_of(max(gaining, default=STAND))


def _index_at_crossing(
    settings: Settings,
    grid: _CountGrid,
    gains: Floats,
    hand: str,
    upcard: int,
    bolder: Action,
    milder_at: Callable[[float], Action],
) -> list[IndexPlay]:
    """The index at which the bolder play's gain changes sign, as a list of one or of none.

    `gains` has an entry for each count of the grid. Of several changes, the one nearest to a
    neutral shoe is taken. `milder_at` gives the best other play at a count.
    """
    _, counts, mixtures = grid
    tilts = mixtures @ SOLVED_TRUE_COUNTS
    changes = np.flatnonzero(np.diff(gains > 0))
    if not len(changes) or np.isnan(gains).any():
        return []
    at = min(changes, key=lambda at: abs(tilts[at] + tilts[at + 1]))
    # The straight line between the gains on either side is zero at the crossing.
    step = counts[at + 1] - counts[at]
    crossing = counts[at] + step * gains[at] / (gains[at] - gains[at + 1])
    # A whole count stands for a range of exact ones. The index is the lowest whole count whose
    # range has its middle at or above the crossing.
    index = math.ceil(crossing - middle_of_range(settings, crossing))
    milder = milder_at(crossing)
    if gains[at + 1] > 0:
        return [IndexPlay(hand, upcard, index, at_or_above=bolder, below=milder)]
    return [IndexPlay(hand, upcard, index, at_or_above=milder, below=bolder)]


def middle_of_range(settings: Settings, count: float) -> float:
    """How far above a whole count near `count` lies the middle of the range that it stands for."""
    if not settings.count_system.balanced:  # a running count is not divided, so not rounded
        return 0.0
    if settings.true_count == "round":
        return 0.0
    if settings.true_count == "truncate":
        return math.copysign(0.5, count)
    return 0.5  # floored: n stands for the counts from n up to n + 1

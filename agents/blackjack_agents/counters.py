"""Card counters: a chart, its indices, and the best ramp for the table."""

from blackjack_agents.agent import Agent, Assembled
from blackjack_agents.bettors.ramp_fitting import with_its_best_ramp
from blackjack_agents.indices import IndexPlay, insurance_at
from blackjack_agents.players.chart_agent import chart_agent
from blackjack_agents.side_count import SideCount
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE, TEN, Action

# Don Schlesinger's indices for four to eight decks, which are also used with fewer. Take the first
# action once the floored true count reaches the index.
INSURANCE_INDEX = 3
ILLUSTRIOUS_18 = """
    hand     upcard  S17  H17  at or above  below
    hard 16  10       0    0   stand        hit
    hard 15  10       4    4   stand        hit
    pair 10  5        5    5   split        stand
    pair 10  6        4    4   split        stand
    hard 10  10       4    4   double       hit
    hard 12  3        2    2   stand        hit
    hard 12  2        3    3   stand        hit
    hard 11  A        1   -1   double       hit
    hard 9   2        1    1   double       hit
    hard 10  A        4    3   double       hit
    hard 9   7        3    3   double       hit
    hard 16  9        5    5   stand        hit
    hard 13  2       -1   -1   stand        hit
    hard 12  4        0    0   stand        hit
    hard 12  5       -2   -2   stand        hit
    hard 12  6       -1   -3   stand        hit
    hard 13  3       -2   -2   stand        hit
"""
FAB_4 = """
    hand     upcard  S17  H17  at or above  below
    hard 14  10       3    3   surrender    hit
    hard 15  10       0    0   surrender    hit
    hard 15  9        2    2   surrender    hit
    hard 15  A        1   -1   surrender    hit
"""
LEAVE_ACES_OUT = tuple(name for name, system in COUNT_SYSTEMS.items() if not system.tags[0])
"""The published systems that are meant to be played with a side count of aces."""


def hilo_indices(rules: Rules) -> list[IndexPlay]:
    plays = [insurance_at(INSURANCE_INDEX)]
    for settings in (ILLUSTRIOUS_18, FAB_4):
        for line in settings.strip().splitlines()[1:]:
            kind, total, shown, s17, h17, above, below = line.split()
            upcard = ACE if shown == "A" else int(shown)
            if rules.hole_card == "none" and upcard in (ACE, TEN) and above == "double":
                continue  # a blackjack would take both bets
            index = int(h17 if rules.hit_soft_17 else s17)
            actions = Action[above.upper()], Action[below.upper()]
            plays.append(IndexPlay(f"{kind} {total}", upcard, index, *actions))
    return plays


def hilo(settings: Settings) -> Agent:
    """Basic strategy, the Illustrious 18 and the Fab 4, with the best ramp for the table."""
    rules = settings.rules
    if rules.deck != "standard":
        raise ValueError(
            f"hilo's indices are for a standard deck, and would miscount a {rules.one_deck}; use "
            "counter, which works out its own"
        )
    counting = settings.changed(count="hi-lo")
    return with_its_best_ramp(
        chart_agent("hilo", counting, basic_strategy(rules), hilo_indices(rules))
    )


def baseline_at(rules: Rules) -> str:
    """The counter that others are measured against: `hilo`, in the games that it is made for."""
    return "counter" if rules.is_a_variant else "hilo"


def counter(
    settings: Settings, name: str = "counter", side_count: SideCount | None = None
) -> Assembled:
    """The solver's chart, all its indices and the best ramp, for any count and table.

    It keeps the best count for any side bet too.
    """
    from blackjack_agents.side_bets.analysis import best_count
    from blackjack_agents.solver.strategy import index_plays, solved_chart

    rules, for_side_bet = settings.rules.main_game, settings.rules.side_bet and best_count(settings)
    plays = index_plays(rules, count=settings.count, true_count=settings.true_count)
    return with_its_best_ramp(
        chart_agent(
            name, settings, solved_chart(rules), plays, side_count, None, for_side_bet or None
        )
    )


def counter_of(count: str, settings: Settings) -> Agent:
    return counter(settings.changed(count=count), f"counter-{count}")


def counter_with_aces(count: str, settings: Settings) -> Agent:
    """For its bets, a surplus ace counts as much as a ten does."""
    aces = SideCount((ACE,), bet=round(-COUNT_SYSTEMS[count].tags[-1]))
    return counter(settings.changed(count=count), f"counter-{count}-aces", aces)

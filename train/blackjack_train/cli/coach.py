"""What a coach says of the counts: the reasons behind a correction, and the questions of a quiz."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.bettors.ramp_bettor import wonging_of
from blackjack_agents.players.chart_agent import DecidingIndices, chart_of
from blackjack_agents.side_count import SideCount, side_tags, true_counts
from blackjack_env.game.descriptions import plural
from blackjack_env.kernel.codes import LOWEST_COUNT
from blackjack_env.observation.sight import Sight
from blackjack_env.table.table import Table

NEAR_ENOUGH = 0.5
"""A true count is right if it is this near, or if it rounds down to the same whole count.

The exact count and the one that the tray gives are both taken.
"""


class Question(NamedTuple):
    subject: str
    wording: str
    answer: str
    accepts: Callable[[float], bool]


def questions(table: Table, side: SideCount | None) -> list[Question]:
    running, true = table.running_count, table.true_count
    found = [_exactly("running count", "what is the running count", running, f"{running:+g}")]
    if table.settings.count_system.balanced:

        def is_near(guess: float) -> bool:
            by_the_tray = running / max(table.rules.decks - _decks_in_the_tray(table), 0.25)
            return any(
                abs(guess - right) <= NEAR_ENOUGH or math.floor(guess) == math.floor(right)
                for right in (true, by_the_tray)
            )

        answer = f"{_tenths(true)}, with {_decks_unseen(table):.1f} decks unseen"
        wording = f"{_tray(table)}. What is the true count"
        found.append(Question("true count", wording, answer, is_near))
    if side:
        seen = sum(table.rules.full_shoe[at - 1] - table.unseen[at - 1] for at in side.values)
        found.append(_exactly("side count", f"how many {side} have you seen", seen, f"{seen:g}"))
    return found


def _decks_unseen(table: Table) -> float:
    return sum(table.unseen) / table.rules.one_deck.size


def _decks_in_the_tray(table: Table) -> float:
    """To the nearest quarter."""
    return round(4 * (table.rules.decks - _decks_unseen(table))) / 4


def _tray(table: Table) -> str:
    quarters = round(4 * _decks_in_the_tray(table))
    drawn = ("#" * quarters).ljust(4 * table.rules.decks, ".")
    decks = "|".join(drawn[at : at + 4] for at in range(0, len(drawn), 4))
    return f"the tray [{decks}] holds about {quarters / 4:g} of {plural(table.rules.decks, 'deck')}"


def _exactly(subject: str, wording: str, number: float, answer: str) -> Question:
    return Question(subject, wording, answer, lambda guess: abs(guess - number) < 0.01)


def reason_for_a_bet(adviser: Agent, table: Table, advised: float) -> str:
    """The count that the adviser bets by, and the step of its ramp; empty if it keeps no count."""
    if not adviser.without_tally().settings.shows_count:
        return ""
    side = adviser.side_count
    words, count = _count_in_words(table, side, side.bet if side else 0)
    if (wonging := wonging_of(adviser)).comes_and_goes:
        words += f"; it plays {wonging}"
    if not advised:
        return f"{words}."
    steps = [step for step in adviser.ramp or () if step != LOWEST_COUNT]
    if reached := [step for step in steps if step <= count]:
        return f"{words}, and that bet is from {max(reached):+}."
    return f"{words}, and it bets more only from {min(steps):+}." if steps else f"{words}."


def reason_for_a_side_bet(adviser: Agent, table: Table) -> str:
    """The second count that the adviser keeps for it; empty if it keeps none."""
    counter = chart_of(adviser)
    if not (counter and (count := counter.side_bet_count)):
        return ""
    running = count.system.pivot - np.dot(table.unseen, count.system.tags)
    words = f"Its running count for the side bet is {running:+g}"
    if count.system.balanced:
        words += f", for a true count of {_tenths(running / _decks_unseen(table))}"
    return f"{words}, and it bets {count.when}."


def reason_for_a_play(adviser: Agent, table: Table, sight: Sight, plays: set[int]) -> str:
    """The count, and any index that decides between these two plays; empty if it keeps no count."""
    if not adviser.without_tally().settings.shows_count:
        return ""
    counter = chart_of(adviser)
    side = adviser.side_count
    if counter is None:
        return f"{_count_in_words(table, side, 0)[0]}."
    [number] = DecidingIndices(counter).between(sight, min(plays), max(plays))
    if not number:
        return f"{_count_in_words(table, side, 0)[0]}, but no index changes this choice."
    index = counter.indices[number - 1]
    words, _ = _count_in_words(table, side, side.weight_for(index) if side else 0)
    above, below = (play.name.lower() for play in (index.at_or_above, index.below))
    return f"{words}, and the index is {index.count:+}: {above} from there up, {below} under it."


def _count_in_words(table: Table, side: SideCount | None, weight: int) -> tuple[str, float]:
    if not table.settings.count_system.balanced:
        return f"The running count is {table.running_count:+g}", table.running_count
    words = f"The true count is {_tenths(table.true_count)}"
    if not (side and weight):
        return words, table.true_count
    cards, tags = sum(table.unseen), side_tags(side.values)
    counts = np.array([[table.running_count, tags @ table.unseen, cards]])
    [adjusted] = true_counts(counts, table.settings, side.values, weight)
    surplus = tags @ (table.unseen - cards * table.rules.one_deck.shares)
    words += f", or {_tenths(adjusted)} with {weight:+} for each of {surplus:+.1f} surplus {side}"
    return words, adjusted


def _tenths(count: float) -> str:
    """Rounded down, so that a count just short of an index is never shown as reaching it."""
    return f"{math.floor(10 * count + 1e-6) / 10:+.1f}"

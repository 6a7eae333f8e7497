"""A person at a table: their slips, their cover, and when they come and go.

`by_plan.py` plays a chart with these. The entries here give any other agent the same ways.
"""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, Protocol

import numpy as np

from blackjack_env.kernel.codes import (
    DECK,
    DECLINE,
    MONEY_TOLERANCE,
    SURRENDER,
    TEN,
    Action,
)
from blackjack_env.kernel.compiler import entry, inline
from blackjack_env.kernel.record_types import Index
from blackjack_env.kernel.shoe import STEP, scramble
from blackjack_env.kernel.state import VALUES
from blackjack_env.support.array_types import Flags, Floats, Integers

MISJUDGED_CARDS = DECK // 2
FEWEST_JUDGED = DECK // 4
"""A person's estimate of the cards left is at least this, unless fewer really are left."""
NO_LIMIT = 1e20
"""As a jump, this is beyond the ratio of any two bets."""


class Presence(IntEnum):
    WATCHING = 0
    PLAYING = 1
    GONE = 2


class Ways(Protocol):
    """What never changes in a person. A count is an index into a Strategy."""

    miscount: float
    misjudge: float
    misplay: float
    no_rise_after_loss: bool
    no_fall_after_win: bool
    max_jump: float
    enter: Index
    leave: Index
    gives_up: bool  # whether they leave a shoe that they are only watching
    ranks: int  # in a deck
    tags: Annotated[Floats, VALUES]


class Person(Protocol):
    """What a person has in mind at one table. Their random stream is their own."""

    random: np.uint64
    presence: int
    next_slip: float  # the place, among the shoe's cards seen, of the next one to be miscounted
    miscounted: Annotated[Floats, VALUES]  # the cards counted twice, less those missed
    tray_error: float  # in cards
    judged: float  # the cards that they take to be unseen
    count: Index  # the one that they last bet by
    # These are of the last round.
    bet: float
    hands: int
    payout: float


@inline
def _uniform(person: Person) -> float:
    """A random number above 0 and up to 1, from the top 53 bits of SplitMix64."""
    person.random += STEP
    return (float(scramble(person.random) >> np.uint64(11)) + 1) / 2.0**53


@inline
def _either_sign(person: Person) -> float:
    return 1.0 if _uniform(person) > 0.5 else -1.0


@inline
def _cards_to_a_slip(person: Person, ways: Ways) -> float:
    """A geometric draw: 1 + floor(log(u) / log(1 - chance)), for a uniform u."""
    if not ways.miscount:
        return math.inf
    return float(1 + np.floor(math.log(_uniform(person)) / math.log1p(-ways.miscount)))


@inline
def start_a_shoe(person: Person, ways: Ways) -> None:
    person.next_slip = _cards_to_a_slip(person, ways)
    for value in range(VALUES):
        person.miscounted[value] = 0
    person.bet = person.payout = 0


@inline
def take_in(person: Person, ways: Ways, cards: int, unseen: float, is_betting: bool) -> None:
    """Slip on some of the cards that have fallen, and judge the tray. An empty one is plain."""
    while person.next_slip <= cards - unseen:
        value = min(math.ceil(ways.ranks * _uniform(person)), TEN)
        person.miscounted[value] += _either_sign(person)
        person.next_slip += _cards_to_a_slip(person, ways)
    if is_betting:
        is_wrong = ways.misjudge > 0 and unseen < cards and _uniform(person) <= ways.misjudge
        person.tray_error = MISJUDGED_CARDS * _either_sign(person) if is_wrong else 0.0
    person.judged = unseen
    if person.tray_error:
        fewest = min(max(unseen, 1), FEWEST_JUDGED)
        person.judged = min(max(unseen + person.tray_error, fewest), cards - 1)


@inline
def as_played(person: Person, ways: Ways, play: int, total: int, soft: bool, legal: int) -> int:
    """The play that they mean, or one that they slip into. An obvious play has no slip."""
    if not ways.misplay or _uniform(person) > ways.misplay:
        return play
    slip = play
    if play == Action.DECLINE:
        slip = Action.SURRENDER.value if legal & SURRENDER else Action.INSURE.value
    elif legal & DECLINE:
        slip = Action.DECLINE.value
    elif play > Action.HIT:
        slip = Action.HIT.value if total < (18 if soft else 17) else Action.STAND.value
    elif 17 <= total <= 18 if soft else 12 <= total <= 16:
        slip = Action.HIT.value - play
    return slip if legal >> slip & 1 else play


@inline
def presence_at(presence: int, ways: Ways, count: int, is_a_new_shoe: bool) -> int:
    """Where they are for the coming round. Once gone, they are gone until a new shoe."""
    if is_a_new_shoe:
        presence = Presence.WATCHING.value
    elif count < ways.leave and (ways.gives_up or presence == Presence.PLAYING):
        return Presence.GONE.value
    if presence == Presence.WATCHING and count >= ways.enter:
        return Presence.PLAYING.value
    return presence


@inline
def leeway(ways: Ways, payout: float) -> tuple[float, float]:
    """The least and the most that cover lets a round's total be, as multiples of the last."""
    least = 1.0 if ways.no_fall_after_win & (payout > 0) else 0.0
    return least, 1.0 if ways.no_rise_after_loss & (payout < 0) else ways.max_jump


@inline
def largest_bet(bets: Floats, most: float) -> float:
    """The largest of these rising bets that is no more than `most`, or else the first."""
    place = len(bets) - 1
    while place and bets[place] > most + MONEY_TOLERANCE:
        place -= 1
    return float(bets[place])


@inline
def bet_under_cover(person: Person, ways: Ways, bet: float, hands: int, bets: Floats) -> None:
    """Bet as nearly so as cover allows. A bet off the top is free, as are coming and going."""
    wanted, last = bet * hands, person.bet * person.hands
    least, most = leeway(ways, person.payout)
    if wanted and last:
        if wanted < least * last or (most == 1 and wanted > last):
            return
        if wanted > most * last + MONEY_TOLERANCE:
            smallest = bets[0] or bets[1]
            hands = min(hands, int((most * last + MONEY_TOLERANCE) / smallest))
            bet = min(bet, largest_bet(bets, most * last / hands))
    person.bet, person.hands = bet, hands


@entry
def take_in_at_each(
    people: Sequence[Person], ways: Sequence[Ways], cards: int, unseen: Floats, betting: Flags
) -> None:
    for at in range(len(people)):
        take_in(people[at], ways[0], cards, unseen[at], betting[at])


@entry
def start_shoes(people: Sequence[Person], ways: Sequence[Ways], which: Integers) -> None:
    for at in which:
        start_a_shoe(people[at], ways[0])


@entry
def play_at_each(people: Sequence[Person], ways: Sequence[Ways], situations: Integers) -> None:
    """Each row is (table, play, total, soft, legal actions). Its play becomes that made."""
    for at in range(len(situations)):
        table, play, total, soft, legal = situations[at]
        situations[at, 1] = as_played(people[table], ways[0], play, total, soft == 1, legal)


@entry
def bet_at_each(
    people: Sequence[Person],
    ways: Sequence[Ways],
    which: Integers,
    wanted: Floats,
    hands: Integers,
    bets: Floats,
) -> None:
    for at in range(len(which)):
        bet_under_cover(people[which[at]], ways[0], wanted[at], hands[at], bets)


@entry
def come_and_go(
    presences: Integers, ways: Sequence[Ways], which: Integers, counts: Integers, new_shoes: Flags
) -> None:
    for at in range(len(which)):
        table = which[at]
        presences[table] = presence_at(presences[table], ways[0], counts[at], new_shoes[at])

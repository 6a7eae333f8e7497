"""What each ending of a hand pays. The kernel, its luck, the solver and the narration read this.

A hand's stakes may be paid or free, and a free one wins as usual but loses nothing:

    result = paid * pays + free * max(pays, 0),    where pays = Paytable.pays[ending, dealer]
"""

import functools
import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blackjack_env.game.cards import Suit
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    ACE,
    DEALER_STANDS,
    ENDINGS,
    FIRST_BONUS,
    MIXED_SUITS,
    MOST_CARDS_PAID_APART,
    SURRENDER_RESULT,
    TEN,
    Dealer,
    Ending,
    Shape,
)
from blackjack_env.support.array_types import Flags, Floats, Integers

ANY_SUIT = -1
"""Stands for a hand's suit, where that is not known."""
MOST_CARDS_SPELLED_OUT = 3


class Bonus(NamedTuple):
    """Better odds for a 21 that was not doubled. Suits and values are for up to three cards."""

    name: str
    pays: float
    """To one, wherever a plain 21, or a plain blackjack, would win."""
    cards: int
    """How many it has: 2 is a blackjack, and 7 is seven or more."""
    values: tuple[tuple[int, ...], ...] = ()
    """If any are listed, it must have one of these sets, each in rising order with an ace as 1."""
    suits: tuple[Suit, ...] = ()
    """If any are listed, all its cards must be of one of these."""


ONE_SUIT = tuple(Suit)
_678, _777 = ((6, 7, 8),), ((7, 7, 7),)
BONUSES: dict[str, tuple[Bonus, ...]] = {
    "none": (),
    "spanish": (
        Bonus("6-7-8 of spades", 3, 3, _678, (Suit.SPADES,)),
        Bonus("7-7-7 of spades", 3, 3, _777, (Suit.SPADES,)),
        Bonus("suited 6-7-8", 2, 3, _678, ONE_SUIT),
        Bonus("suited 7-7-7", 2, 3, _777, ONE_SUIT),
        Bonus("6-7-8", 1.5, 3, _678),
        Bonus("7-7-7", 1.5, 3, _777),
        Bonus("five-card 21", 1.5, 5),
        Bonus("six-card 21", 2, 6),
        Bonus("21 in seven or more cards", 3, 7),
    ),
}
"""By the rule `bonuses`. A hand is paid the first that it fits."""


@dataclass(frozen=True, eq=False)
class Paytable:
    rules: Rules
    pays: Floats
    """To one, by the hand's `Ending` and the `Dealer`'s. A hand that stands ends as its total."""
    twenty_ones: Integers
    """The ending of a 21 that was not doubled: by its `Shape`, its lowest and its highest value,
    and its one suit or MIXED_SUITS. Values of 0 are for cards that are not known."""

    def bonus_at(self, ending: int) -> Bonus | None:
        return BONUSES[self.rules.bonuses][ending - FIRST_BONUS] if ending >= FIRST_BONUS else None

    def results(self, paid: float, free: float) -> Floats:
        """As `pays`, for a hand with these stakes."""
        return paid * self.pays + free * np.maximum(self.pays, 0)

    @functools.cached_property
    def needs_the_dealer(self) -> Flags:
        """For each ending, whether the dealer must play the hand out to settle it."""
        return np.asarray(np.ptp(np.delete(self.pays, Dealer.BLACKJACK, axis=1), axis=1) > 0)

    @functools.cached_property
    def bonus_draws(self) -> Flags:
        """By two values, lower first: whether a third could make a bonus, in any suits."""
        draws = np.zeros((TEN + 1, TEN + 1), bool)
        for values in _21s(3):
            if self.twenty_ones[3, values[0], values[-1], MIXED_SUITS] >= FIRST_BONUS:
                draws[*zip(*itertools.combinations(values, 2), strict=True)] = True
        return draws

    def chances(
        self, shape: int, held: tuple[int, ...], suit: int, drawn: tuple[int, ...] = ()
    ) -> dict[int, float]:
        """Of each ending for a 21 of these values. `suit` is that of the cards that are `held`.

        Nothing is known of any other card's suit, so each is as likely as in a full shoe.
        """
        values, full = (*held, *drawn), self.rules.full_shoe
        endings = self.twenty_ones[shape, min(values), max(values)].tolist()

        def follows_suit(place: int) -> float:
            copies, gone = full[values[place] - 1], values[:place].count(values[place])
            return max(copies / len(Suit) - gone, 0) / max(copies - gone, 1)

        unknown = range(0 if suit == ANY_SUIT else len(held), len(values))
        chances: Counter[int] = Counter({endings[MIXED_SUITS]: 1})
        for one in Suit:
            if suit in (ANY_SUIT, one) and endings[one] != endings[MIXED_SUITS]:
                chance = math.prod(map(follows_suit, unknown))
                chances.update({endings[one]: chance, endings[MIXED_SUITS]: -chance})
        return dict(chances)

    def natural(self, suit: int = ANY_SUIT, power: int = 1) -> Floats:
        """By the dealer's ending, the mean of this power of what a blackjack pays."""
        chances = self.chances(Shape.BLACKJACK, (ACE, TEN), suit)
        return np.asarray(sum(chance * self.pays[one] ** power for one, chance in chances.items()))


@functools.lru_cache(maxsize=64)
def paytable(rules: Rules) -> Paytable:
    pays = np.zeros((ENDINGS, len(Dealer)))
    dealer_s_totals = DEALER_STANDS + np.arange(Dealer.BLACKJACK)
    pays[: Ending.BUST, : Dealer.BLACKJACK] = np.sign(np.arange(22)[:, None] - dealer_s_totals)
    pays[: Ending.BUST, Dealer.BUST] = 1
    pays[: Ending.BUST, Dealer.TWENTY_TWO] = not rules.dealer_22_pushes
    if rules.player_21_wins:
        pays[21] = 1
    pays[Ending.BUST], pays[Ending.CHARLIE] = -1, 1
    pays[Ending.SURRENDERED] = SURRENDER_RESULT
    pays[:, Dealer.BLACKJACK] = -1

    pays[Ending.SURRENDERED_EARLY] = SURRENDER_RESULT
    pays[Ending.BLACKJACK] = rules.blackjack_pays
    pays[Ending.BLACKJACK, Dealer.BLACKJACK] *= rules.player_21_wins
    pays[Ending.TWO_CARD_21] = pays[21]
    pays[Ending.TWO_CARD_21, Dealer.BLACKJACK] = 0

    shape = MOST_CARDS_PAID_APART + 1, TEN + 1, TEN + 1, MIXED_SUITS + 1
    twenty_ones = np.full(shape, 21)
    twenty_ones[Shape.BLACKJACK] = Ending.BLACKJACK
    twenty_ones[Shape.TWO_CARD_21] = Ending.TWO_CARD_21
    for ending, bonus in reversed([*enumerate(BONUSES[rules.bonuses], start=FIRST_BONUS)]):
        plain = pays[Ending.BLACKJACK if bonus.cards == 2 else 21]
        pays[ending] = np.where(plain > 0, bonus.pays, plain)
        _mark(twenty_ones, bonus, ending)
    return Paytable(rules, pays, twenty_ones)


def _mark(twenty_ones: Integers, bonus: Bonus, ending: int) -> None:
    of_its_size = twenty_ones[Shape.BLACKJACK if bonus.cards == 2 else bonus.cards]
    if not (bonus.values or bonus.suits):
        of_its_size[:] = ending
        return
    if bonus.cards > MOST_CARDS_SPELLED_OUT or not set(bonus.values) <= set(_21s(bonus.cards)):
        raise ValueError(f"the bonus {bonus.name!r} must be for a 21 of two or three cards")
    for values in bonus.values or _21s(bonus.cards):
        of_its_size[values[0], values[-1], [*bonus.suits] or slice(None)] = ending


def _21s(cards: int) -> list[tuple[int, ...]]:
    hands = itertools.combinations_with_replacement(range(ACE, TEN + 1), cards)
    return [hand for hand in hands if sum(hand) == 21 or (sum(hand) == 11 and ACE in hand)]

"""What happens at a `Table`. Each event prints as a plain sentence.

A `player` is a name. In events about cards, it is "Dealer" for the dealer, such as "North (2)" for
one of several spots, and "North's stand-in" while North sits out. Amounts are in the units of the
table's `bets`, and a `total` counts one ace as eleven when that fits.
"""

import math
from dataclasses import dataclass

from blackjack_env.game.cards import Card
from blackjack_env.kernel.codes import DEALER_STANDS

__all__ = [
    "BetPlaced",
    "Blackjack",
    "Busted",
    "Charlie",
    "Dealt",
    "Doubled",
    "Event",
    "HandSettled",
    "Hit",
    "HoleCardTurned",
    "InsuranceDecided",
    "InsuranceSettled",
    "Left",
    "Paid",
    "RanDry",
    "Rescued",
    "RoundStarted",
    "Shuffled",
    "SideBetPlaced",
    "SideBetSettled",
    "Split",
    "StakesReturned",
    "Stayed",
    "Surrendered",
    "UpcardShown",
]

DEALER = "Dealer"


def money(amount: float) -> str:
    return f"{amount:,.2f}".rstrip("0").removesuffix(".")


@dataclass(frozen=True)
class Event:
    """The base of all events."""


@dataclass(frozen=True)
class Shuffled(Event):
    """A new shoe begins, before a round's bets."""

    def __str__(self) -> str:
        return "Dealer shuffles the shoe"


@dataclass(frozen=True)
class RanDry(Event):
    """The shoe ran out in a round and was refilled. A shuffle follows the round."""

    def __str__(self) -> str:
        return "The shoe runs dry and is refilled, so the count restarts"


@dataclass(frozen=True)
class RoundStarted(Event):
    """Bets are next. Rounds are numbered from 1."""

    number: int

    def __str__(self) -> str:
        return f"Round {self.number}"


@dataclass(frozen=True)
class BetPlaced(Event):
    """The bet on one spot. An `amount` of 0 sits the round out."""

    player: str
    amount: float

    def __str__(self) -> str:
        if self.amount == 0:
            return f"{self.player} sits out, and a stand-in plays the seat"
        return f"{self.player} bets {money(self.amount)}"


@dataclass(frozen=True)
class SideBetPlaced(Event):
    """One spot takes the side bet that has this `name`."""

    player: str
    name: str
    amount: float

    def __str__(self) -> str:
        return f"{self.player} bets {money(self.amount)} on {self.name}"


@dataclass(frozen=True)
class Dealt(Event):
    """The first two cards, or a split hand's second."""

    player: str
    cards: tuple[Card, ...]
    total: int

    def __str__(self) -> str:
        cards = " and ".join(f"the {card}" for card in self.cards)
        return f"{self.player} is dealt {cards}, for {self.total}"


@dataclass(frozen=True)
class UpcardShown(Event):
    """The dealer's first card."""

    card: Card

    def __str__(self) -> str:
        return f"Dealer shows the {self.card}"


@dataclass(frozen=True)
class InsuranceDecided(Event):
    """The answer to an offer of insurance, which costs half the bet."""

    player: str
    taken: bool

    def __str__(self) -> str:
        return f"{self.player} {'takes' if self.taken else 'declines'} insurance"


@dataclass(frozen=True)
class Hit(Event):
    """A player or the dealer draws a card."""

    player: str
    total: int
    """Before the card."""
    card: Card

    def __str__(self) -> str:
        return f"{self.player} hits with {self.total}, dealt the {self.card}"


@dataclass(frozen=True)
class Doubled(Event):
    """A player doubles a hand's stake, and draws its last card."""

    player: str
    total: int
    """Before the card."""
    card: Card
    free: bool = False
    """Whether the house puts up the second stake."""

    def __str__(self) -> str:
        return (
            f"{self.player} doubles{' free' * self.free} with {self.total}, dealt the {self.card}"
        )


@dataclass(frozen=True)
class Split(Event):
    """The pair in `cards` becomes two hands, each with the original bet."""

    player: str
    cards: tuple[Card, ...]
    free: bool = False
    """Whether the house puts up the new hand's stake."""

    def __str__(self) -> str:
        words = f"{self.player} splits the {self.cards[0]} and the {self.cards[1]}"
        return words + ", with a free stake on the new hand" * self.free


@dataclass(frozen=True)
class Rescued(Event):
    """A player gives up a doubled hand, and gets its second stake back."""

    player: str
    total: int

    def __str__(self) -> str:
        return f"{self.player} rescues the double with {self.total}, and gives up the first stake"


@dataclass(frozen=True)
class Surrendered(Event):
    """A player gives up a hand, early or late."""

    player: str
    total: int

    def __str__(self) -> str:
        return f"{self.player} surrenders with {self.total}"


@dataclass(frozen=True)
class Stayed(Event):
    """A hand stands, by choice or because it has no other play."""

    player: str
    total: int

    def __str__(self) -> str:
        return f"{self.player} stays with {self.total}"


@dataclass(frozen=True)
class Busted(Event):
    """A player's hand, or the dealer's, goes over 21."""

    player: str
    total: int

    def __str__(self) -> str:
        return f"{self.player} busts with {self.total}"


@dataclass(frozen=True)
class Blackjack(Event):
    """A player or the dealer has a natural."""

    player: str

    def __str__(self) -> str:
        return f"{self.player} has blackjack"


@dataclass(frozen=True)
class Charlie(Event):
    """A hand has so many `cards` without a bust that only a dealer's blackjack beats it."""

    player: str
    cards: int

    def __str__(self) -> str:
        return f"{self.player} has {self.cards} cards without a bust, for a Charlie"


@dataclass(frozen=True)
class HoleCardTurned(Event):
    """The dealer's second card, and the total of the two."""

    card: Card
    total: int

    def __str__(self) -> str:
        return f"Dealer turns over the {self.card}, for {self.total}"


@dataclass(frozen=True)
class HandSettled(Event):
    """A hand meets the dealer's, unless it has bust, been given up or won as a Charlie."""

    player: str
    total: int
    dealer_total: int
    result: float
    """What the hand wins, in bets: -2 for a lost double, and 0 for a push."""
    blackjack: bool
    dealer_blackjack: bool
    free: int = 0
    """How many of its stakes were free, and so cost nothing if it lost."""
    bonus: str | None = None
    """The name of the bonus that it is paid."""

    def __str__(self) -> str:
        if self.result > 0:
            return self._as_a_win()
        spared = (
            f", and the free {'stakes cost' if self.free > 1 else 'stake costs'} nothing"
            * bool(self.free)
        )
        if self.dealer_blackjack and (self.result or self.free):
            return f"The dealer's blackjack beats {self.player}'s {self.total} points{spared}"
        if self.total < self.dealer_total <= 21:
            return (
                f"The dealer's {self.dealer_total} points beat {self.player}'s {self.total}{spared}"
            )
        if self.dealer_total == 22:
            return f"The dealer's 22 pushes {self.player}'s {self.total} points"
        return f"{self.player} tied the dealer with {self.total} points"

    def _as_a_win(self) -> str:
        if self.bonus:
            return f"{self.player}'s {self.bonus} pays {self.result:g} to 1"
        if self.blackjack:
            return f"{self.player}'s blackjack beats the dealer"
        if self.total == self.dealer_total or self.dealer_total < DEALER_STANDS:
            return f"{self.player}'s {self.total} wins at once"
        if self.dealer_total > 21:
            return f"{self.player}'s {self.total} points beat the dealer's bust"
        return f"{self.player}'s {self.total} points beat the dealer's {self.dealer_total}"


@dataclass(frozen=True)
class StakesReturned(Event):
    """A dealer's blackjack takes only the original bet, so this `amount` comes back."""

    player: str
    amount: float

    def __str__(self) -> str:
        return f"The blackjack takes only one bet, so {self.player} gets {money(self.amount)} back"


@dataclass(frozen=True)
class InsuranceSettled(Event):
    """What one spot's insurance wins. The `amount` is negative for a loss."""

    player: str
    amount: float

    def __str__(self) -> str:
        verb = "pays" if self.amount > 0 else "loses"
        return f"{self.player}'s insurance {verb} {money(abs(self.amount))}"


@dataclass(frozen=True)
class SideBetSettled(Event):
    """What one spot's side bet wins. The `amount` is negative for a loss."""

    player: str
    name: str
    pattern: str | None
    """The one that it is paid for, if any."""
    amount: float

    def __str__(self) -> str:
        if self.pattern is None:
            return f"{self.player} loses {money(-self.amount)} on {self.name}"
        outcome = f"wins {money(self.amount)}" if self.amount else "pushes"
        return f"{self.player} {outcome} on {self.name}, with {self.pattern}"


@dataclass(frozen=True)
class Paid(Event):
    """A player's whole round, with any insurance and side bet."""

    player: str
    amount: float
    """Won over all their spots. It is negative for a loss."""
    money: float
    """What they now have."""

    def __str__(self) -> str:
        verb = "wins" if self.amount > 0 else "loses"
        change = f"{verb} {money(abs(self.amount))}" if self.amount else "breaks even"
        left = f" and has {money(self.money)}" if math.isfinite(self.money) else ""
        return f"{self.player} {change}{left}"


@dataclass(frozen=True)
class Left(Event):
    """A player who cannot cover the smallest bet on each of their spots leaves for good."""

    player: str

    def __str__(self) -> str:
        return f"{self.player} cannot cover the smallest bet and leaves"

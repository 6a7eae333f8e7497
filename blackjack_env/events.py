"""What happens at a `Table`. Each event prints as a plain sentence."""

import math
from dataclasses import dataclass

from blackjack_env.game.cards import Card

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
    "RoundStarted",
    "Shuffled",
    "Split",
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
    def __str__(self) -> str:
        return "Dealer shuffles the shoe"


@dataclass(frozen=True)
class RanDry(Event):
    def __str__(self) -> str:
        return "The shoe runs dry and is refilled, so the count restarts"


@dataclass(frozen=True)
class RoundStarted(Event):
    number: int

    def __str__(self) -> str:
        return f"Round {self.number}"


@dataclass(frozen=True)
class BetPlaced(Event):
    player: str
    amount: float

    def __str__(self) -> str:
        if self.amount == 0:
            return f"{self.player} sits out, and a stand-in plays the seat"
        return f"{self.player} bets {money(self.amount)}"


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
    card: Card

    def __str__(self) -> str:
        return f"Dealer shows the {self.card}"


@dataclass(frozen=True)
class InsuranceDecided(Event):
    player: str
    taken: bool

    def __str__(self) -> str:
        return f"{self.player} {'takes' if self.taken else 'declines'} insurance"


@dataclass(frozen=True)
class Hit(Event):
    player: str
    total: int
    """Before the card."""
    card: Card

    def __str__(self) -> str:
        return f"{self.player} hits with {self.total}, dealt the {self.card}"


@dataclass(frozen=True)
class Doubled(Event):
    player: str
    total: int
    """Before the card."""
    card: Card

    def __str__(self) -> str:
        return f"{self.player} doubles with {self.total}, dealt the {self.card}"


@dataclass(frozen=True)
class Split(Event):
    player: str
    cards: tuple[Card, ...]

    def __str__(self) -> str:
        return f"{self.player} splits the {self.cards[0]} and the {self.cards[1]}"


@dataclass(frozen=True)
class Surrendered(Event):
    player: str
    total: int

    def __str__(self) -> str:
        return f"{self.player} surrenders with {self.total}"


@dataclass(frozen=True)
class Stayed(Event):
    player: str
    total: int

    def __str__(self) -> str:
        return f"{self.player} stays with {self.total}"


@dataclass(frozen=True)
class Busted(Event):
    player: str
    total: int

    def __str__(self) -> str:
        return f"{self.player} busts with {self.total}"


@dataclass(frozen=True)
class Blackjack(Event):
    player: str

    def __str__(self) -> str:
        return f"{self.player} has blackjack"


@dataclass(frozen=True)
class Charlie(Event):
    player: str
    cards: int

    def __str__(self) -> str:
        return f"{self.player} has {self.cards} cards without a bust, for a Charlie"


@dataclass(frozen=True)
class HoleCardTurned(Event):
    card: Card
    total: int

    def __str__(self) -> str:
        return f"Dealer turns over the {self.card}, for {self.total}"


@dataclass(frozen=True)
class HandSettled(Event):
    """A hand that was neither bust, given up nor a Charlie meets the dealer's."""

    player: str
    total: int
    dealer_total: int
    result: float
    """In bets."""
    blackjack: bool
    dealer_blackjack: bool

    def __str__(self) -> str:
        if self.result == 0 and self.dealer_total == 22:
            return f"The dealer's 22 pushes {self.player}'s {self.total} points"
        if self.result == 0:
            return f"{self.player} tied the dealer with {self.total} points"
        if self.dealer_blackjack:
            return f"The dealer's blackjack beats {self.player}'s {self.total} points"
        if self.result < 0:
            return f"The dealer's {self.dealer_total} points beat {self.player}'s {self.total}"
        if self.blackjack:
            return f"{self.player}'s blackjack beats the dealer"
        if self.dealer_total > 21:
            return f"{self.player}'s {self.total} points beat the dealer's bust"
        return f"{self.player}'s {self.total} points beat the dealer's {self.dealer_total}"


@dataclass(frozen=True)
class InsuranceSettled(Event):
    player: str
    amount: float

    def __str__(self) -> str:
        verb = "pays" if self.amount > 0 else "loses"
        return f"{self.player}'s insurance {verb} {money(abs(self.amount))}"


@dataclass(frozen=True)
class Paid(Event):
    """A player's whole round, insurance included."""

    player: str
    amount: float
    money: float

    def __str__(self) -> str:
        verb = "wins" if self.amount > 0 else "loses"
        change = f"{verb} {money(abs(self.amount))}" if self.amount else "breaks even"
        left = f" and has {money(self.money)}" if math.isfinite(self.money) else ""
        return f"{self.player} {change}{left}"


@dataclass(frozen=True)
class Left(Event):
    player: str

    def __str__(self) -> str:
        return f"{self.player} cannot cover the smallest bet and leaves"

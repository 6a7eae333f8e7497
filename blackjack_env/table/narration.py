"""Turning what the kernel did to a table into events."""

from collections.abc import Iterator, Sequence

from blackjack_env import events
from blackjack_env.events import DEALER, Event
from blackjack_env.game.hand import Hand, hand_of
from blackjack_env.kernel import state
from blackjack_env.kernel.codes import Action, Phase, Status

_SURRENDERS = (Status.SURRENDERED, Status.SURRENDERED_EARLY)


class Narrator:
    """Follows one round. After each call to the kernel it tells what has not been told."""

    def __init__(self, table: state.Table, names: Sequence[str]) -> None:
        self.table, self.names = table, names
        self._cards_told: dict[tuple[int, int], int] = {}
        self._endings_told: set[tuple[int, int]] = set()
        self._dry_told = False

    def deal(self) -> Iterator[Event]:
        for place, name in enumerate(self.names):
            hand = hand_of(self.table.seats[place].hands[0])
            self._cards_told[place, 0] = 2
            yield events.Dealt(name, hand.cards, hand.total)
        yield events.UpcardShown(hand_of(self.table.dealer).cards[0])
        yield from self._consequences()

    def move(
        self, place: int, index: int, before: Hand, action: Action, phase: int
    ) -> Iterator[Event]:
        """`before` is the hand as it was when the player chose."""
        name, seat = self.names[place], self.table.seats[place]
        if phase == Phase.INSURANCE:
            yield events.InsuranceDecided(name, action == Action.INSURE)
        elif action in (Action.HIT, Action.DOUBLE):
            self._cards_told[place, index] += 1
            kind = events.Hit if action == Action.HIT else events.Doubled
            yield kind(name, before.total, hand_of(seat.hands[index]).cards[-1])
        elif action == Action.SPLIT:
            self._cards_told[place, index] = self._cards_told[place, int(seat.hands_held) - 1] = 1
            yield events.Split(name, before.cards)
        yield from self._consequences()

    def showdown(self) -> Iterator[Event]:
        cards = hand_of(self.table.dealer).cards
        if len(cards) > 1:
            yield events.HoleCardTurned(cards[1], Hand(cards[:2]).total)
        for held in range(2, len(cards)):
            yield events.Hit(DEALER, Hand(cards[:held]).total, cards[held])
        dealer = Hand(cards)
        if dealer.is_blackjack:
            yield events.Blackjack(DEALER)
        elif dealer.is_bust:
            yield events.Busted(DEALER, dealer.total)
        elif any(record.status == Status.STOOD for _, record in self._hands()):
            yield events.Stayed(DEALER, dealer.total)

    def settlement(self, place: int) -> Iterator[Event]:
        dealer = hand_of(self.table.dealer)
        for (owner, _), record in self._hands():
            if owner == place and record.status not in (Status.BUST, *_SURRENDERS):
                totals = int(record.total), dealer.total
                blackjacks = bool(record.status == Status.BLACKJACK), dealer.is_blackjack
                yield events.HandSettled(
                    self.names[place], *totals, float(record.result), *blackjacks
                )

    def _hands(self) -> Iterator[tuple[tuple[int, int], state.Hand]]:
        for place in range(len(self.names)):
            seat = self.table.seats[place]
            for index in range(seat.hands_held):
                yield (place, index), seat.hands[index]

    def _consequences(self) -> Iterator[Event]:
        if self.table.shoe.ran_dry and not self._dry_told:
            self._dry_told = True
            yield events.RanDry()
        for key, record in self._hands():
            name, total = self.names[key[0]], int(record.total)
            if record.length > self._cards_told[key]:
                self._cards_told[key] = record.length
                yield events.Dealt(name, hand_of(record).cards[1:], total)
            if record.status != Status.OPEN and key not in self._endings_told:
                self._endings_told.add(key)
                yield _ending(name, total, record.status)


def _ending(name: str, total: int, status: int) -> Event:
    if status == Status.BLACKJACK:
        return events.Blackjack(name)
    if status in _SURRENDERS:
        return events.Surrendered(name, total)
    return events.Busted(name, total) if status == Status.BUST else events.Stayed(name, total)

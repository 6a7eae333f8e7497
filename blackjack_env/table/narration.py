"""Turning what the kernel did to a table into events."""

from collections.abc import Iterator, Sequence

from blackjack_env import events
from blackjack_env.batches.views import HandView, TableView
from blackjack_env.events import DEALER, Event
from blackjack_env.game.hand import Hand
from blackjack_env.kernel.codes import DEALER_STANDS, SURRENDERS, Action, Phase, Status


class Narrator:
    """Follows one round. After each move it is shown the table, and tells what is new."""

    def __init__(self, table: TableView, names: Sequence[str]) -> None:
        self.table, self.names = table, names
        # What has been told so far. A hand's key is (its seat's place, its index in the seat).
        self._cards_told = {(place, 0): 2 for place in range(len(names))}
        self._endings_told: set[tuple[int, int]] = set()
        self._ran_dry_told = False

    def deal(self) -> Iterator[Event]:
        for (place, _), held in self._hands():
            yield events.Dealt(self.names[place], held.hand.cards, held.hand.total)
        yield events.UpcardShown(self.table.dealer.cards[0])
        yield from self._consequences()

    def move(self, action: Action, after: TableView) -> Iterator[Event]:
        """The events of one action, by the seat whose turn it was. `after` is the table now."""
        before, self.table = self.table, after
        place, index = before.turn, before.seats[before.turn].current
        name = self.names[place]
        hand_before = before.seats[place].hands[index].hand
        hands = after.seats[place].hands
        if before.phase == Phase.INSURANCE:
            yield events.InsuranceDecided(name, action == Action.INSURE)
        elif action in (Action.HIT, Action.DOUBLE):
            self._cards_told[place, index] += 1
            drawn = name, hand_before.total, hands[index].hand.cards[-1]
            is_free = hands[index].free > before.seats[place].hands[index].free
            yield events.Hit(*drawn) if action == Action.HIT else events.Doubled(*drawn, is_free)
        elif action == Action.SPLIT:
            self._cards_told[place, index] = self._cards_told[place, len(hands) - 1] = 1
            yield events.Split(name, hand_before.cards, hands[-1].free > 0)
        yield from self._consequences()

    def showdown(self) -> Iterator[Event]:
        """The events of the dealer's hand: the hole card, each draw, and how it ends."""
        dealer, cards = self.table.dealer, self.table.dealer.cards
        if len(cards) > 1:
            yield events.HoleCardTurned(cards[1], Hand(cards[:2]).total)
        for held in range(2, len(cards)):
            yield events.Hit(DEALER, Hand(cards[:held]).total, cards[held])
        if dealer.is_blackjack:
            yield events.Blackjack(DEALER)
        elif dealer.is_bust:
            yield events.Busted(DEALER, dealer.total)
        elif dealer.total >= DEALER_STANDS and any(
            held.status == Status.STOOD for _, held in self._hands()
        ):
            yield events.Stayed(DEALER, dealer.total)

    def settlement(self, place: int) -> Iterator[Event]:
        """The events of paying one seat. A hand whose ending already told its result is skipped."""
        dealer, seat = self.table.dealer, self.table.seats[place]
        for index, (hand, status, _, result, free, bonus) in enumerate(seat.hands):
            # Where a blackjack takes only the original bet, a split hand's stake comes back.
            returned = index > 0 and dealer.is_blackjack and result == 0
            already_won = status == Status.CHARLIE and result > 0
            if not (returned or already_won or status in (Status.BUST, *SURRENDERS)):
                blackjacks = status == Status.BLACKJACK, dealer.is_blackjack
                yield events.HandSettled(
                    self.names[place],
                    hand.total,
                    dealer.total,
                    result,
                    *blackjacks,
                    free,
                    bonus and bonus.name,
                )
        # If a dealer's blackjack took just one bet, the stakes of doubles and splits came back.
        extra_bets = sum(1 + held.doubled - held.free for held in seat.hands) - 1
        extra_money = extra_bets * seat.bet
        bets_lost = -sum(held.result for held in seat.hands)
        if dealer.is_blackjack and bets_lost == 1 and extra_money:
            yield events.StakesReturned(self.names[place], extra_money)

    def _hands(self) -> Iterator[tuple[tuple[int, int], HandView]]:
        for place, seat in enumerate(self.table.seats):
            yield from (((place, index), held) for index, held in enumerate(seat.hands))

    def _consequences(self) -> Iterator[Event]:
        """What the kernel did unasked: refilling the shoe, dealing to split hands, ending hands."""
        if self.table.ran_dry and not self._ran_dry_told:
            self._ran_dry_told = True
            yield events.RanDry()
        for key, (hand, status, doubled, *_) in self._hands():
            if len(hand) > self._cards_told[key]:
                self._cards_told[key] = len(hand)
                yield events.Dealt(self.names[key[0]], hand.cards[1:], hand.total)
            if status != Status.OPEN and key not in self._endings_told:
                self._endings_told.add(key)
                yield _ending(self.names[key[0]], hand, status, doubled)


def _ending(name: str, hand: Hand, status: int, doubled: bool) -> Event:
    total = hand.total
    if status == Status.CHARLIE:
        return events.Charlie(name, len(hand))
    if status == Status.BLACKJACK:
        return events.Blackjack(name)
    if status in SURRENDERS:
        return (events.Rescued if doubled else events.Surrendered)(name, total)
    return events.Busted(name, total) if status == Status.BUST else events.Stayed(name, total)

"""What tables show as plain values: a step's outcome, its `info`, and the face-up cards."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from blackjack_env.game.cards import Card
from blackjack_env.game.hand import Hand
from blackjack_env.game.paytable import Bonus, paytable
from blackjack_env.game.rules import Rules
from blackjack_env.kernel import single_moves, state
from blackjack_env.kernel.codes import CARD_VALUES, DECK, Phase, Status
from blackjack_env.kernel.record_types import Records
from blackjack_env.support.array_types import Flags, Floats, Masks


class Outcome(NamedTuple):
    """What the last step did at each table. The next step overwrites these arrays."""

    reward: Floats
    terminated: Flags
    truncated: Flags
    illegal: Flags
    round_over: Flags
    payout: Floats
    side_payout: Floats
    running_count: Floats
    true_count: Floats


class HandView(NamedTuple):
    hand: Hand
    status: Status
    doubled: bool
    result: float
    """What the hand won, in bets, once the round is over."""
    free: int
    """How many of its stakes are free."""
    bonus: Bonus | None
    """The one that it was paid, once the round is over."""


class SideBetView(NamedTuple):
    stake: float
    won: float
    """In units, once the round is over."""
    pattern: str | None
    """The name of the one that it is paid for."""


class SeatView(NamedTuple):
    hands: list[HandView]
    current: int
    bet: float
    money: float
    insured: bool
    insurance: float
    """What the insurance won, in bets, once the round is over."""
    result: float
    """What the seat won, in bets and with its insurance, once the round is over."""
    side_bet: SideBetView | None


class TableView(NamedTuple):
    """One table as it stands. While bets are being placed, it has the last round's cards."""

    phase: Phase
    turn: int
    dealer: Hand
    seats: list[SeatView]
    dealt: float
    """The share of the shoe that has been dealt."""
    ran_dry: bool

    def as_shown(self, last_round: "TableView") -> "TableView":
        """The view to draw. Until the deal, that has the last round's cards, seats and bets."""
        if self.phase != Phase.BET:
            return self
        return last_round._replace(phase=self.phase, dealt=self.dealt)


def view_of(records: Records[state.Table], index: int, seats: int, rules: Rules) -> TableView:
    """A view of the first `seats` seats at one table."""
    table = records[index]

    def seat_view(place: int) -> SeatView:
        seat, wager = table.seats[place], table.side.wagers[place]
        held = seat.hands[: seat.hands_held]
        return SeatView(
            hands=[_hand_view(hand, rules, from_split=len(held) > 1) for hand in held],
            current=int(seat.current),
            bet=float(seat.bet),
            money=float(seat.money),
            insured=bool(seat.insured),
            insurance=single_moves.insurance_result(records, index, place),
            result=float(seat.result),
            side_bet=_side_bet_view(wager, rules),
        )

    return TableView(
        phase=Phase(table.phase),
        turn=int(table.turn),
        dealer=Hand(_cards_of(table.dealer)),
        seats=[seat_view(place) for place in range(seats)],
        dealt=float(table.shoe.dealt / max(table.shoe.length, 1)),
        ran_dry=bool(table.shoe.ran_dry),
    )


def _side_bet_view(wager: state.Wager, rules: Rules) -> SideBetView | None:
    """A side bet's first state is a loss, and the next ones are its patterns."""
    if not (wager.is_made and rules.offered):
        return None
    stake, patterns = rules.side_stake, rules.offered.patterns
    if not 0 < wager.state <= len(patterns):
        return SideBetView(stake, -stake, None)
    paid = patterns[wager.state - 1]
    return SideBetView(stake, stake * paid.pays, paid.name)


def _cards_of(record: state.Hand) -> list[Card]:
    return [Card.from_code(code) for code in record.cards[: record.length]]


def _hand_view(record: state.Hand, rules: Rules, from_split: bool) -> HandView:
    hand = Hand(_cards_of(record), natural=rules.natural, from_split=from_split)
    status, doubled, result = Status(record.status), bool(record.stake == 2), float(record.result)
    bonus = paytable(rules).bonus_at(int(record.ending)) if result > 0 else None
    return HandView(hand, status, doubled, result, int(record.free), bonus)


ROUND_KEYS = ("illegal_action", "payout", "round_over")
"""The keys that say what a step did. The others say how the table stands after it."""
INFO_KEYS = ("action_mask", "running_count", "true_count", *ROUND_KEYS)


def info_of(mask: Masks, outcome: Sequence[Any]) -> dict[str, Any]:
    """From a mask and the fields of an `Outcome`: one table's values, or a batch's arrays."""
    _reward, _terminated, _truncated, illegal, round_over, payout, _side, running, true = outcome
    return {
        "action_mask": mask,
        "running_count": running,
        "true_count": true,
        "illegal_action": illegal,
        "payout": payout,
        "round_over": round_over,
    }


def info_with_side_bet(mask: Masks, outcome: Sequence[Any]) -> dict[str, Any]:
    return info_of(mask, outcome) | {"side_payout": Outcome(*outcome).side_payout}


_VALUE_OF_CODE = bytes(CARD_VALUES.tolist()) + bytes(256 - DECK)
"""For `bytes.translate`, which wants an entry for every byte."""


class FaceUpHand(NamedTuple):
    values: bytes
    """Of its cards, in the order of dealing, with 1 for an ace."""
    total: int
    is_soft: bool
    status: int
    is_doubled: bool
    free: int


class FaceUp:
    """The first table's face-up cards as plain numbers, a hundred times as fast as `view_of`.

    A hole card is in no hand until it is turned.
    """

    def __init__(self, records: Records[state.Table]) -> None:
        self._seats, self._turns = records["seats"][0], records["turn"]
        self._hands, self._dealers = (
            _HandReader(self._seats["hands"]),
            _HandReader(records["dealer"]),
        )
        self._held, self._current = self._seats["hands_held"], self._seats["current"]
        self._bets, self._money = self._seats["bet"], self._seats["money"]
        self._insured = self._seats["insured"]
        self._side_bets = records["side"]["wagers"]["is_made"][0]

    def dealer(self) -> FaceUpHand:
        return self._dealers.read(0)

    def hands(self, place: int) -> list[FaceUpHand]:
        return [self._hands.read((place, index)) for index in range(self._held.item(place))]

    def turn(self) -> tuple[int, int]:
        """While there is a choice to make: whose seat it is for, and which of its hands."""
        place = self._turns.item(0)
        return place, self._current.item(place)

    def bet(self, place: int) -> float:
        return float(self._bets.item(place))

    def money(self, place: int) -> float:
        return float(self._money.item(place))

    def has_a_side_bet(self, place: int) -> bool:
        return bool(self._side_bets.item(place))

    def is_insured(self, place: int) -> bool:
        return bool(self._insured.item(place))


class _HandReader:
    """Holds a view of each field of some hands, since making one takes longer than reading it."""

    def __init__(self, hands: np.ndarray) -> None:
        self._cards = hands["cards"]
        self._fields = [
            hands[name] for name in ("length", "total", "hard", "status", "stake", "free")
        ]

    def read(self, at: int | tuple[int, int]) -> FaceUpHand:
        length, total, hard, status, stake, free = [field.item(at) for field in self._fields]
        values = self._cards[at].tobytes()[:length].translate(_VALUE_OF_CODE)
        return FaceUpHand(values, total, total != hard, status, stake == 2, free)

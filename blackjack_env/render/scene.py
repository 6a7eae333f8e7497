"""What an onlooker can see of a table. The hole card is not in it until it is turned."""

from collections.abc import Sequence
from dataclasses import dataclass

from blackjack_env.events import money
from blackjack_env.game.hand import Hand, hand_of
from blackjack_env.game.rules import Rules
from blackjack_env.kernel import state
from blackjack_env.kernel.codes import Phase, Status

_WAITING_FOR = {
    Phase.BET: "place your bets",
    Phase.EARLY_SURRENDER: "surrender?",
    Phase.INSURANCE: "insurance?",
}


@dataclass(frozen=True)
class HandScene:
    hand: Hand
    label: str
    active: bool


@dataclass(frozen=True)
class SeatScene:
    name: str
    hands: tuple[HandScene, ...]
    stake: str
    won: float | None
    """Once the round is over."""


@dataclass(frozen=True)
class Scene:
    rules: Rules
    dealer: Hand
    hole_down: bool
    seats: tuple[SeatScene, ...]
    prompt: str
    dealt: float
    """The share of the shoe."""
    count: str


def hands_at(seat: state.Seat, rules: Rules) -> list[Hand]:
    held = range(seat.hands_held)
    return [hand_of(seat.hands[index], rules.natural, seat.hands_held > 1) for index in held]


def scene_of(
    table: state.Table, rules: Rules, names: Sequence[str], counts: tuple[float, float] | None
) -> Scene:
    """While bets are being placed, the last round's cards still lie on the table."""
    dealer = hand_of(table.dealer)
    return Scene(
        rules=rules,
        dealer=dealer,
        hole_down=len(dealer) == 1 and rules.hole_card == "peek",
        seats=tuple(_seat(table, place, name, rules) for place, name in enumerate(names)),
        prompt=_WAITING_FOR.get(Phase(table.phase), ""),
        dealt=float(table.shoe.dealt / max(table.shoe.length, 1)),
        count=f"running count {counts[0]:+g}, true count {counts[1]:+.1f}" if counts else "",
    )


def _seat(table: state.Table, place: int, name: str, rules: Rules) -> SeatScene:
    seat = table.seats[place]
    playing = Phase.BET < table.phase < Phase.NOTHING_TO_DECIDE
    hands = []
    for index, hand in enumerate(hands_at(seat, rules)):
        record = seat.hands[index]
        label = "surrendered" if record.status >= Status.SURRENDERED else hand.label
        active = playing and (table.turn, seat.current) == (place, index)
        hands.append(HandScene(hand, label + ", doubled" * int(record.stake == 2), bool(active)))
    stake = (
        f"bet {money(seat.bet)}" + ", insured" * bool(seat.insured) if seat.bet else "sitting out"
    )
    won = None if playing or not (hands and seat.bet) else float(seat.bet * seat.result) + 0.0
    return SeatScene(name, tuple(hands), stake if hands else "", won)

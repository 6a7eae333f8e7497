"""What an onlooker can see of a table. The hole card is not in it until it is turned."""

from collections.abc import Sequence
from dataclasses import dataclass

from blackjack_env.batches.views import TableView
from blackjack_env.events import money
from blackjack_env.game.hand import Hand
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import SURRENDERS, Phase, Status

_WAITING_FOR = {
    Phase.BET: "place your bets",
    Phase.SIDE_BET: "side bet?",
    Phase.EARLY_SURRENDER: "surrender?",
    Phase.INSURANCE: "insurance?",
}
_LABELS = dict.fromkeys(SURRENDERS, "surrendered") | {Status.CHARLIE: "Charlie"}


@dataclass(frozen=True)
class HandScene:
    hand: Hand
    label: str
    active: bool
    """Whether this is the hand that must decide."""


@dataclass(frozen=True)
class SeatScene:
    name: str
    hands: tuple[HandScene, ...]
    stake: str
    won: float | None
    """The money won in the round. It is None until the round is over, and with no bet."""


@dataclass(frozen=True)
class Scene:
    rules: Rules
    dealer: Hand
    hole_down: bool
    seats: tuple[SeatScene, ...]
    prompt: str
    dealt: float
    """The share of the shoe that has been dealt."""
    count: str
    """The count in words, as it is to be shown."""


def scene_of(table: TableView, rules: Rules, names: Sequence[str], count: str) -> Scene:
    return Scene(
        rules=rules,
        dealer=table.dealer,
        hole_down=len(table.dealer) == 1 and rules.hole_card == "peek",
        seats=tuple(_seat(table, place, name) for place, name in enumerate(names)),
        prompt=_WAITING_FOR.get(table.phase, ""),
        dealt=table.dealt,
        count=count,
    )


def _seat(table: TableView, place: int, name: str) -> SeatScene:
    seat = table.seats[place]
    playing = Phase.BET < table.phase < Phase.NOTHING_TO_DECIDE
    hands = []
    for index, (hand, status, doubled, _, free, _) in enumerate(seat.hands):
        label = "rescued" if doubled and status in SURRENDERS else _LABELS.get(status, hand.label)
        notes = [label, *["doubled"] * doubled, *[f"{free} free"] * bool(free)]
        active = playing and (table.turn, seat.current) == (place, index)
        hands.append(HandScene(hand, ", ".join(notes), active))
    if not hands:
        return SeatScene(name, (), "", None)
    if not seat.bet:
        return SeatScene(name, tuple(hands), "sitting out", None)
    stake = f"bet {money(seat.bet)}{', insured' if seat.insured else ''}"
    won = seat.bet * seat.result + 0.0  # adding 0.0 turns -0.0 into 0.0
    if seat.side_bet:
        stake, won = f"{stake}, side {money(seat.side_bet.stake)}", won + seat.side_bet.won
    return SeatScene(name, tuple(hands), stake, None if playing else won)

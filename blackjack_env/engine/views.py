"""What `Tables` tell of themselves, as plain values. None holds a hidden card."""

from typing import NamedTuple

from blackjack_env.engine.observation import Flags
from blackjack_env.game.hand import Hand
from blackjack_env.kernel.codes import Phase, Status
from blackjack_env.kernel.state import Floats


class Outcome(NamedTuple):
    """What the last step did at each table. The next step overwrites these arrays."""

    reward: Floats
    terminated: Flags
    truncated: Flags
    illegal: Flags
    round_over: Flags
    payout: Floats
    running_count: Floats
    true_count: Floats


class HandView(NamedTuple):
    hand: Hand
    status: Status
    doubled: bool
    result: float
    """In bets, as are the seat's `result` and `insurance`, once the round is over."""


class SeatView(NamedTuple):
    hands: list[HandView]
    current: int
    bet: float
    money: float
    insured: bool
    insurance: float
    result: float


class TableView(NamedTuple):
    """While bets are being placed, the last round's cards still lie on the table."""

    phase: Phase
    turn: int
    dealer: Hand
    seats: list[SeatView]
    dealt: float
    """The share of the shoe."""
    ran_dry: bool

    def as_shown(self, last_round: "TableView") -> "TableView":
        """For a picture. Until the deal, the last round's cards keep their own seats and bets."""
        if self.phase != Phase.BET:
            return self
        return last_round._replace(phase=self.phase, dealt=self.dealt)

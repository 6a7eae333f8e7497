"""A ramp: what a counter bets at each count, on how many hands, and when it comes and goes."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.risk import price_of_risk
from blackjack_agents.stakes import Stakes
from blackjack_env.engine.actions import nearest_amounts
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import COUNTS, LOWEST_COUNT
from blackjack_env.support import checks
from blackjack_env.support.array_types import Floats, Integers


class RampStep(NamedTuple):
    bet: float
    """The bet on each hand."""
    hands: int | None = None
    """If any step of a ramp names its hands, the others are on one. If none does, the table's."""


Steps = Mapping[int, float | RampStep]
"""A ramp as it may be given: from each count up, a bet or a whole step."""


class Ramp(Mapping[int, float]):
    """The bet on each hand from each count up. Below the first, the smallest allowed bet."""

    def __init__(self, steps: Steps) -> None:
        given = steps.steps if isinstance(steps, Ramp) else steps
        self.steps: dict[int, RampStep] = {
            count: step if isinstance(step, RampStep) else RampStep(step)
            for count, step in sorted(given.items())
        }
        """By rising count."""

    @property
    def names_its_hands(self) -> bool:
        return any(step.hands for step in self.steps.values())

    def bets_by_count(self, settings: Settings) -> Floats:
        """The bet at each of ALL_COUNTS."""
        bets = np.full(COUNTS, float(settings.bets[0]))
        for count, step in self.steps.items():
            bets[count <= ALL_COUNTS] = step.bet
        return bets

    def hands_by_count(self, settings: Settings) -> Integers:
        """The number of hands at each of ALL_COUNTS."""
        if not self.names_its_hands:
            return np.full(COUNTS, settings.hands)
        hands = np.ones(COUNTS, np.int64)
        for count, step in self.steps.items():
            hands[count <= ALL_COUNTS] = step.hands or 1
        return hands

    def check_fits(self, name: str, settings: Settings) -> None:
        """The table must take each of its bets, and have seats for its hands."""
        hands = settings.changed(hands=int(self.hands_by_count(settings).max())).hands
        if settings.hands not in (1, hands):
            raise ValueError(
                f"{name}'s ramp plays up to {hands} hands, not {settings.hands}; "
                "leave hands out, or change the ramp"
            )
        if 0 in self.values() and settings.bets[0]:
            raise ValueError(f"{name} watches some rounds, so it needs 0 among the bets, first")
        if missing := set(self.values()) - set(settings.bets):
            bets = ",".join(f"{bet:g}" for bet in sorted(set(self.values())))
            fix = (
                f"set bets to take {bets}, or ask for another ramp (--best-ramp)"
                if LOWEST_COUNT in self
                else f"what is the table's minimum, which it bets below a count of {min(self):+}? "
                f"Set bets to that minimum and then {bets}"
            )
            raise ValueError(f"{name} bets {min(missing):g}, which the table does not allow; {fix}")

    def from_the_lowest(self, settings: Settings) -> "Ramp":
        """The same ramp, with a step for the lowest counts too, so that it says every bet."""
        return Ramp({LOWEST_COUNT: settings.bets[0], **self.steps})

    def with_amounts(self, changed: Callable[[float], float]) -> "Ramp":
        return Ramp({at: step._replace(bet=changed(step.bet)) for at, step in self.steps.items()})

    def in_words(self, settings: Settings, stakes: Stakes) -> str:
        def amount(step: RampStep) -> str:
            hands = f"{step.hands} hands of " if step.hands else ""
            return hands + stakes.amount(step.bet) if step.bet else "nothing"

        later = self.from_the_lowest(settings).steps
        first = amount(later.pop(LOWEST_COUNT))
        rises = [f"{amount(step)} from {count:+}" for count, step in later.items()]
        return ", ".join([first, *rises]) if rises else f"{first} at every count"

    def __getitem__(self, count: int) -> float:
        return self.steps[count].bet

    def __iter__(self) -> Iterator[int]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return repr({count: step if step.hands else step.bet for count, step in self.steps.items()})


class Wonging(NamedTuple):
    """A player watches until the floored count reaches `enter`, and leaves when under `leave`.

    With no `enter`, they play from the top of a shoe. With no `leave`, they sit out and watch
    whenever the count is under `enter`. One who leaves goes to a fresh shoe, and does so even while
    watching if `leave` is under the count off the top.
    """

    enter: int | None = None
    leave: float = -math.inf

    @property
    def comes_and_goes(self) -> bool:
        return self != Wonging()

    @property
    def leaves(self) -> bool:
        return self.leave > -math.inf

    def __str__(self) -> str:
        if not self.comes_and_goes:
            return "every round"
        if not self.leaves:
            return f"only at counts of {self.enter:+} and up"
        comes = "each shuffle" if self.enter is None else f"a count of {self.enter:+}"
        return f"from {comes}, leaving for a fresh shoe once the count is under {self.leave:+}"

    def in_words(self, settings: Settings) -> str:
        gives_up = self.enter is not None and -math.inf < self.leave < count_off_the_top(settings)
        return f"{self}{', even if only watching' * gives_up}"


ALWAYS = Wonging()


def checked_wonging(enter: object, leave: object, settings: Settings) -> Wonging:
    ends = int(ALL_COUNTS[0]), int(ALL_COUNTS[-1])
    comes = None if enter is None else checks.whole_number("enter (or 'best')", enter, *ends)
    if leave is None:
        return Wonging(comes)
    goes = checks.whole_number("leave", leave, *ends)
    if goes > (first := count_off_the_top(settings) if comes is None else comes):
        raise ValueError(
            f"leave must not be above the count at which it comes in, which is {first:+}; got "
            f"{goes:+}. To sit out under a count, give that as enter"
        )
    return Wonging(comes, goes)


def count_off_the_top(settings: Settings) -> int:
    """The floored count that a counter bets by before any card has been seen."""
    system = settings.count_system
    return math.floor(system.initial_count(1 if system.balanced else settings.rules.decks))


def stand_ins(settings: Settings) -> int:
    """The hands dealt in place of a ramp's while it watches: one, if nobody else is playing."""
    return int(not settings.rules.other_players)


PRICES_OF_VARIANCE = np.geomspace(1e-5, 0.1, 400)
"""The prices that are tried in fitting a ramp, for a largest bet of 1."""


def best_bets(
    weights: Floats, edges: Floats, squares: Floats, bets: tuple[float, ...]
) -> tuple[Floats, float]:
    """The bet in each situation that maximises SCORE, and the price of variance that gives them.

    A situation comes up with its weight, and has a mean and a mean square result for a bet of 1.
    SCORE is in proportion to win**2 / variance. The bets that maximise it also maximise
    win - price * variance at some price, and at any price each situation's best bet is

        edge / (2 * price * square)

    So the prices are searched. The price returned is win / (2 * variance), or 0 if nothing wins.
    """
    prices = PRICES_OF_VARIANCE / bets[-1]
    chosen = nearest_amounts(edges / (2 * prices[:, None] * squares), bets)
    wins, variances = chosen @ (weights * edges), chosen**2 @ (weights * squares)
    if wins.max() <= 0:
        return np.full(len(weights), float(next(bet for bet in bets if bet))), 0.0
    best = np.argmax(wins.clip(0) ** 2 / np.where(wins > 0, variances, 1))
    return chosen[best], price_of_risk(wins[best], variances[best])

"""A person in place of a machine: one who slips now and then, and who bets for cover."""

import dataclasses
import itertools
from dataclasses import dataclass

import numpy as np

from blackjack_agents.ramp import ALWAYS, Wonging, count_off_the_top
from blackjack_agents.side_count import true_counts
from blackjack_env.engine.actions import affordable_bets
from blackjack_env.game.cards import Suit
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import person as kernel
from blackjack_env.kernel.codes import (
    ACTION_BITS,
    FIRST_BET,
    LOWEST_COUNT,
    TEN,
)
from blackjack_env.kernel.person import NO_LIMIT, Person, Ways
from blackjack_env.kernel.record_types import Records, allocate
from blackjack_env.observation.sight import Sight, write
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Integers

HIGHEST_JUMP = 1000


@dataclass(frozen=True)
class HumanFactors:
    """How a person's play falls short of a machine's. `as_person` explains each field."""

    miscount: float = 0
    misjudge: float = 0
    misplay: float = 0
    no_rise_after_loss: bool = False
    no_fall_after_win: bool = False
    max_jump: int | None = None

    def __post_init__(self) -> None:
        for name in ("miscount", "misjudge", "misplay"):
            object.__setattr__(self, name, checks.number(name, getattr(self, name), 0, 1))
        for name in ("no_rise_after_loss", "no_fall_after_win"):
            object.__setattr__(self, name, checks.flag(name, getattr(self, name)))
        if self.max_jump is not None:
            jump = checks.whole_number("max_jump", self.max_jump, 2, HIGHEST_JUMP)
            object.__setattr__(self, "max_jump", jump)

    @property
    def bear_on_the_count(self) -> bool:
        return bool(self.miscount or self.misjudge)

    @property
    def has_cover(self) -> bool:
        return self.no_rise_after_loss or self.no_fall_after_win or self.max_jump is not None

    def each_alone(self) -> dict[str, "HumanFactors"]:
        """Those that are in force, one at a time, by their descriptions."""
        descriptions = {
            "miscount": f"miscounting {100 * self.miscount:g}% of cards",
            "misjudge": f"misjudging the tray in {100 * self.misjudge:g}% of rounds",
            "misplay": f"misplaying {100 * self.misplay:g}% of close plays",
            "no_rise_after_loss": "no rise after a loss",
            "no_fall_after_win": "no fall after a win",
            "max_jump": f"no jump past {self.max_jump} times the last bet",
        }
        in_force = {name: value for name, value in dataclasses.asdict(self).items() if value}
        return {descriptions[name]: HumanFactors(**{name: in_force[name]}) for name in in_force}

    def without_cover(self) -> "HumanFactors":
        return HumanFactors(self.miscount, self.misjudge, self.misplay)

    def with_steps_between(self, bets: tuple[float, ...]) -> tuple[float, ...]:
        """The bets; and, wherever the next is more than a jump away, the steps up to it."""
        found = set(bets)
        for bet, above in itertools.pairwise(filter(None, bets)):
            while self.max_jump and (bet := bet * self.max_jump) < above:
                found.add(bet)
        return tuple(sorted(found))


def new_ways(
    settings: Settings, factors: HumanFactors | None, wonging: Wonging = ALWAYS
) -> Records[Ways]:
    """An array of one `Ways`, for the kernel."""
    ways, system = allocate(Ways), settings.count_system
    for name, value in dataclasses.asdict(factors or HumanFactors()).items():
        ways[name] = NO_LIMIT if value is None else value
    ways["enter"] = 0 if wonging.enter is None else wonging.enter - LOWEST_COUNT
    ways["leave"] = max(wonging.leave - LOWEST_COUNT, 0)
    ways["gives_up"] = wonging.leave < count_off_the_top(settings)
    ways["ranks"] = system.deck.size // len(Suit)
    ways[0].tags[1 : TEN + 1] = system.tags
    return ways


def new_people(size: int, random: np.random.Generator | None) -> Records[Person]:
    people = allocate(Person, size)
    people["random"] = (random or np.random.default_rng()).integers(2**63, size=size)
    return people


class Slips:
    """A person's errors and cover at each of several tables, put into any agent's choices."""

    def __init__(
        self, factors: HumanFactors, table: Settings, size: int, random: np.random.Generator | None
    ) -> None:
        self._factors, self._table = factors, table
        self._ways, self.people = new_ways(table, factors), new_people(size, random)
        """A person's payout is NaN from a bet until it is heard."""
        self.forget(np.ones(size, bool))

    def forget(self, which: Flags) -> None:
        kernel.start_shoes(self.people, self._ways, np.flatnonzero(which))

    def take_in(self, sight: Sight, betting: Flags) -> None:
        cards = self._table.rules.cards
        unseen = np.rint((1 - sight.depth.astype(float)) * cards)
        kernel.take_in_at_each(self.people, self._ways, cards, unseen, betting)

    def as_believed(self, sight: Sight, counting: Settings) -> Sight:
        """The observations, with this person's own idea of the count and of the cards left."""
        count_errors = self.people["miscounted"][:, 1 : TEN + 1] @ counting.count_system.tags
        wrong = np.flatnonzero((count_errors != 0) | (self.people["tray_error"] != 0))
        seen, cards, judged = sight.only(wrong), counting.rules.cards, self.people["judged"][wrong]
        running_counts = seen.running_count + count_errors[wrong]
        counts = np.column_stack([running_counts, np.zeros(len(wrong)), judged])
        if seen.kind == "composition":  # a side count stays right, whatever the depth is taken for
            write(seen, "shares", seen.unseen(cards) / judged[:, None])
        write(seen, "depth", 1 - judged / cards)
        write(seen, "running_count", running_counts)
        write(seen, "true_count", true_counts(counts, counting, (), 0))
        believed = Sight(sight.rows.copy(), sight.layout)
        believed.rows[wrong] = seen.rows
        return believed

    def misplay(self, actions: Integers, sight: Sight, masks: Flags) -> None:
        if self._factors.misplay:
            rows = np.flatnonzero(~sight.betting & (sight.cards > 0) & (actions < FIRST_BET))
            hands, legal = sight.only(rows), masks[rows, :FIRST_BET] @ ACTION_BITS
            situations = np.column_stack([rows, actions[rows], hands.total, hands.soft, legal])
            kernel.play_at_each(self.people, self._ways, situations)
            actions[rows] = situations[:, 1]

    def place_bets(self, actions: Integers, hands: Integers, masks: Flags, at: Integers) -> None:
        """Turn the bets that are wanted `at` these tables into those that cover allows."""
        table, people = self._table, self.people
        amounts = np.array([*[table.smallest_bet] * FIRST_BET, *table.bets], float)  # by action
        if self._factors.has_cover and np.isnan(people["payout"][at]).any():
            raise ValueError("cover needs the last payout, which only evaluate and compare give")
        kernel.bet_at_each(people, self._ways, at, amounts[actions[at]], hands, amounts[FIRST_BET:])
        if self._factors.has_cover and len(at):
            actions[at] = affordable_bets(people["bet"][at], table.bets, masks[at])
        people["bet"][at] = amounts[actions[at]]
        people["payout"][at] = np.where(amounts[actions[at]], np.nan, 0)

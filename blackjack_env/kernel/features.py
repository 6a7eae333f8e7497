"""The one table of features: each one's name, place, scale and bounds.

The kernel writes observations by it. `Sight`, `decode`, the spaces and the manual follow from it.
Scales bring typical values near one, for neural networks. They are powers of two, so that decoding
is exact.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from blackjack_env.kernel.codes import FIRST_BET, MAX_HANDS

KINDS = ("basic", "count", "composition", "cards")
COUNTED = ("count", "composition")
BUST_TOTAL = 22


class Extent(NamedTuple):
    """The most that a game can bring about, for the bounds that depend on it."""

    bet: float
    running_count: float
    true_count: float
    shown: ArrayLike
    bankroll: float


class Slot(NamedTuple):
    """All that the kernel needs of a feature. Its columns are numbered from `first`."""

    at: int
    size: int
    first: int
    scale: float

    @property
    def columns(self) -> slice:
        return slice(self.at, self.at + self.size or None)


Bounds = Callable[[Extent], tuple[ArrayLike, ArrayLike]]
Form = Literal["flag", "one-hot", "whole", "real", "share"]
"""A share is stored as its difference from the share in a full shoe."""


class Feature(NamedTuple):
    meaning: str
    form: Form
    slot: Slot
    bounds: Bounds
    """Before scaling."""
    kinds: tuple[str, ...]
    """The kinds of observation that have it."""
    since: int
    """The first version that has it."""


FEATURES: dict[str, Feature] = {}


def _feature(
    name: str,
    meaning: str,
    form: Form = "flag",
    scale: float = 1,
    bounds: Bounds = lambda most: (0, 1),
    kinds: tuple[str, ...] = KINDS,
    columns: range = range(1),
    since: int = 0,
) -> Slot:
    """Its place is after the features that its kinds already have. With no kinds, it is last.

    Places in -v1 count from the end of -v0's features.
    """
    before = [one for one in FEATURES.values() if one.since == since]
    at = sum(one.slot.size for one in before if kinds[0] in one.kinds) if kinds else -1
    slot = Slot(at, len(columns), columns.start, float(scale))
    FEATURES[name] = Feature(meaning, form, slot, bounds, kinds, since)
    return slot


_VALUES, _OTHERS = range(1, 11), range(MAX_HANDS - 1)

# fmt: off
LEGAL = _feature("legal", "a flag for each `Action`", columns=range(FIRST_BET))
BETTING = _feature("betting", "a bet is next, or the episode has ended")
CAN_SIT_OUT = _feature("can_sit_out", "a bet of 0 is allowed")
TOTAL = _feature("total", "0 before the deal, and 22 for any bust", "one-hot",
                 columns=range(4, BUST_TOTAL + 1))
UPCARD = _feature("upcard", "0 before the deal, and 1 for an ace", "one-hot", columns=_VALUES)
SOFT = _feature("soft", "an ace counts eleven")
PAIR = _feature("pair", "two cards of one value")
BLACKJACK = _feature("blackjack", "the hand is a blackjack")
CARDS = _feature("cards", "cards in the hand", "whole", 1 / 4, lambda most: (0, 22))
SPLITS = _feature("splits", "splits so far", "whole", 1 / 2, lambda most: (0, MAX_HANDS - 1))
BET = _feature("bet", "the round's first stake", "real", 1 / 8, lambda most: (0, most.bet))
DEPTH = _feature("depth", "the share of the shoe that has been seen", "real", 1,
                 lambda most: (-1, 1), (*COUNTED, "cards"))
RUNNING_COUNT = _feature("running_count", "the sum of the seen cards' tags", "real", 1 / 16,
                         lambda most: (-most.running_count, most.running_count), COUNTED)
TRUE_COUNT = _feature("true_count", "the running count for each unseen deck", "real", 1 / 4,
                      lambda most: (-most.true_count, most.true_count), COUNTED)
SHARES = _feature("shares", "each value's share of the unseen cards, A to T", "share", 32,
                  lambda most: (-1, 1), ("composition",), _VALUES)
SHOWN = _feature("shown", "cards shown since the last observation, A to T", "whole", 1 / 2,
                 lambda most: (0, most.shown), ("cards",), _VALUES)
INSURED = _feature("insured", "insurance has been taken", since=1)
STAKED = _feature("staked", "all that is at stake, in bets", "real", 1 / 8,
                  lambda most: (0, 2 * MAX_HANDS + 0.5), since=1)
RESULT = _feature("result", "what the round pays, in bets, once it is settled", "real", 1 / 8,
                  lambda most: (-12, 12), since=1)
OTHER_TOTALS = _feature("other_totals", "the agent's other hands; 0 for none, or for a Charlie",
                        "whole", 1 / 32, lambda most: (0, BUST_TOTAL), KINDS, _OTHERS, since=1)
OTHER_STAKES = _feature("other_stakes", "their stakes, in bets", "whole", 1 / 2,
                        lambda most: (0, 2), KINDS, _OTHERS, since=1)
OTHER_BUST = _feature("other_bust", "which of them are bust", columns=_OTHERS, since=1)
OTHER_WAITING = _feature("other_waiting", "which are yet to be played",
                         columns=_OTHERS, since=1)
RULES = _feature("rules", "with `observe_rules`: the table's rules", "real", 1, lambda most: (0, 9),
                 KINDS, range(20), since=1)
BANKROLL = _feature("bankroll", "on a trip: the money left, over the money at its start", "real", 1,
                    lambda most: (-1e-6, most.bankroll), kinds=())
# fmt: on

V1_EXTENT = Extent(bet=1, running_count=160, true_count=40, shown=20, bankroll=10)
"""The same at every table. Counts and money are clipped to it, and more cards are shown later."""
V1_SCALES = {"bet": 1.0, "shares": 8.0}
"""These keep every bound within ten. In -v1, `bet` is a share of the table's largest."""

"""What each feature of an observation means. A version says where it lies, and at what scale."""

from typing import Literal, NamedTuple

from blackjack_env.game.settings import OBSERVATIONS, OBSERVATIONS_WITH_A_COUNT, Settings

Form = Literal["flag", "one-hot", "whole", "real", "share"]
"""How a feature is stored. A share is stored as its difference from the share in a full shoe."""


class Contents(NamedTuple):
    """The settings that decide which features an observation holds."""

    kind: str
    """The `observation` setting."""
    on_a_trip: bool = False
    observe_rules: bool = False
    side_bet: bool = False
    by_card: bool = False
    """Whether the side bet goes by ranks or suits."""

    @classmethod
    def of(cls, settings: Settings) -> "Contents":
        bet, on_a_trip = settings.rules.offered, settings.episode == "trip"
        by_card = bool(bet and not bet.goes_by_value)
        return cls(settings.observation, on_a_trip, settings.observe_rules, bool(bet), by_card)


class Feature(NamedTuple):
    meaning: str
    form: Form
    kinds: tuple[str, ...] = OBSERVATIONS
    """The kinds of observation that have it."""
    first: int = 0
    """The number that its first column stands for, such as a total of 4, or 1 for an ace."""
    only_if: Literal["on_a_trip", "observe_rules", "side_bet", "by_card"] | None = None
    """A field of `Contents` that must also be true."""

    def is_in(self, contents: Contents) -> bool:
        asked_for = self.only_if is None or getattr(contents, self.only_if)
        return asked_for and contents.kind in self.kinds


_COUNTED = OBSERVATIONS_WITH_A_COUNT

FEATURES: dict[str, Feature] = {
    # The choice to be made.
    "legal": Feature("a flag for each `Action`", "flag"),
    "betting": Feature("a bet is next, or the episode has ended", "flag"),
    "can_sit_out": Feature("a bet of 0 is allowed", "flag"),
    # The hand in play.
    "total": Feature("0 before the deal, and 22 for any bust", "one-hot", first=4),
    "upcard": Feature("0 before the deal, and 1 for an ace", "one-hot", first=1),
    "soft": Feature("an ace counts eleven", "flag"),
    "pair": Feature("two cards of one value", "flag"),
    "blackjack": Feature("the hand is a blackjack", "flag"),
    "cards": Feature("cards in the hand", "whole"),
    "splits": Feature("splits so far", "whole"),
    "bet": Feature("the round's first stake", "real"),
    # The shoe.
    "depth": Feature("the share of the shoe that has been seen", "real", (*_COUNTED, "cards")),
    "running_count": Feature("the sum of the seen cards' tags", "real", _COUNTED),
    "true_count": Feature("the running count for each unseen deck", "real", _COUNTED),
    "shares": Feature(
        "each value's share of the unseen cards, A to T", "share", ("composition",), first=1
    ),
    "shown": Feature(
        "cards shown since the last observation, A to T", "whole", ("cards",), first=1
    ),
    # The rest of what decides the round's payout.
    "insured": Feature("insurance has been taken", "flag"),
    "staked": Feature("all that is at stake, in bets", "real"),
    "result": Feature("what the round pays, in bets, once it is settled", "real"),
    "other_totals": Feature("the agent's other hands; 0 for none, or for a Charlie", "whole"),
    "other_stakes": Feature("their stakes, in bets", "whole"),
    "other_bust": Feature("which of them are bust", "flag"),
    "other_waiting": Feature("which are yet to be played", "flag"),
    # The table.
    "rules": Feature("with `observe_rules`: the table's rules", "real", only_if="observe_rules"),
    "bankroll": Feature(
        "on a trip: the money left, over the money at its start", "real", only_if="on_a_trip"
    ),
    # A side bet.
    "side_bet": Feature(
        "with one: 0 not made, 1 offered, 2 open, 3 lost, 4 pushed, 5 won",
        "one-hot",
        first=1,
        only_if="side_bet",
    ),
    "card_shares": Feature(
        "if that goes by ranks or suits: `shares`, for each of the 52 cards",
        "share",
        ("composition",),
        only_if="by_card",
    ),
    "cards_shown": Feature(
        "if that goes by ranks or suits: `shown`, for each of the 52 cards",
        "whole",
        ("cards",),
        only_if="by_card",
    ),
}

"""What each feature of an observation means. A version says where it lies, and at what scale."""

from typing import Literal, NamedTuple

from blackjack_env.game.settings import OBSERVATIONS, OBSERVATIONS_WITH_A_COUNT, Settings

Form = Literal["flag", "one-hot", "whole", "real", "share"]
"""How a feature is stored. A share is stored as its difference from that in a standard deck."""


class Contents(NamedTuple):
    """The settings that decide which features an observation holds."""

    kind: str
    """The `observation` setting."""
    on_a_trip: bool = False
    observe_rules: bool = False
    side_bet: bool = False
    by_card: bool = False
    """Whether the side bet goes by ranks or suits."""
    free_stakes: bool = False
    rescue: bool = False
    bonuses: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "Contents":
        rules, bet = settings.rules, settings.rules.offered
        side_bet = bool(bet), bool(bet and not bet.goes_by_value)
        variant = rules.has_free_stakes, rules.rescue, rules.bonuses != "none"
        on_a_trip = settings.episode == "trip"
        return cls(settings.observation, on_a_trip, settings.observe_rules, *side_bet, *variant)

    @property
    def of_the_game(self) -> "Contents":
        """Only what follows from the rules."""
        return self._replace(kind="", on_a_trip=False, observe_rules=False)

    @property
    def features(self) -> list[str]:
        return [name for name, feature in FEATURES.items() if feature.is_in(self)]

    @property
    def has_special_hands(self) -> bool:
        """Whether a hand can be of any `Kind` but the plain one."""
        return self.free_stakes or self.rescue or self.bonuses


class Feature(NamedTuple):
    meaning: str
    form: Form
    kinds: tuple[str, ...] = OBSERVATIONS
    """The kinds of observation that have it."""
    first: int = 0
    """The number that its first column stands for, such as a total of 4, or 1 for an ace."""
    only_if: str | None = None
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
    "total": Feature("4 to 21, and 22 for any bust; 0 before the deal", "one-hot", first=4),
    "upcard": Feature("1 for an ace, to 10; 0 before the deal", "one-hot", first=1),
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
    # Free Bet and Spanish 21.
    "free": Feature("with free stakes: how many the hand has", "whole", only_if="free_stakes"),
    "next_is_free": Feature(
        "whether a double now would be free, and a split", "flag", only_if="free_stakes"
    ),
    "other_free": Feature("the free stakes of the other hands", "whole", only_if="free_stakes"),
    "doubled": Feature("with `rescue`: the hand has been doubled", "flag", only_if="rescue"),
    "bonus_draw": Feature(
        "with `bonuses`: two cards of a 6-7-8 or a 7-7-7, in any suits",
        "flag",
        only_if="bonuses",
    ),
    "low_card": Feature(
        "the lower value in a hand of two cards, from 1", "one-hot", first=1, only_if="bonuses"
    ),
    "suit": Feature(
        "their one suit, from 1 for clubs to 4 for spades; 0 if they differ",
        "one-hot",
        first=1,
        only_if="bonuses",
    ),
    # A side bet.
    "side_bet": Feature(
        "with one: 0 not made, 1 offered, 2 open, 3 lost, 4 pushed, 5 won",
        "one-hot",
        first=1,
        only_if="side_bet",
    ),
    "card_shares": Feature(
        "if the bet depends on ranks or suits: `shares`, for each of the 52 cards",
        "share",
        ("composition",),
        only_if="by_card",
    ),
    "cards_shown": Feature(
        "if the bet depends on ranks or suits: `shown`, for each of the 52 cards",
        "whole",
        ("cards",),
        only_if="by_card",
    ),
}

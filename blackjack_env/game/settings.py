"""The keywords that every environment takes, checked once."""

import dataclasses
import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from blackjack_env.game.counts import Count, CountSystem, checked_count, count_system
from blackjack_env.game.rules import RULE_NAMES, Rules
from blackjack_env.kernel.codes import FIRST_BET, MAX_BETS, MAX_SEATS
from blackjack_env.support import checks, parsing

OBSERVATIONS = ("basic", "count", "composition", "cards")
OBSERVATIONS_WITH_A_COUNT = ("count", "composition")
CHOICES: dict[str, tuple[Any, ...]] = {
    "observation": OBSERVATIONS,
    "true_count": ("exact", "floor", "truncate", "round"),
    "deck_resolution": (0.0, 0.25, 0.5, 1.0),
    "reward": ("payout", "luck-adjusted", "goal"),
    "episode": ("round", "shoe", "trip"),
    "illegal": ("fallback", "raise"),
}
COUNTING = ("count", "true_count", "deck_resolution")
"""The settings that say how the count is kept."""
PERCEPTION = ("observation", *COUNTING, "observe_rules")
"""The settings that decide what an agent sees, and change nothing at the table."""
TRIP_LIMITS = ("bankroll", "goal", "max_rounds")
"""The settings that say when a trip ends."""
DEFAULT_TRIP_ROUNDS = 1000
HIGHEST_TAG = 6
"""With such tags, a true count is clipped only beyond what Hi-Lo calls 7 or so."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A table, and how an agent meets it. Each field is a keyword of the environments."""

    rules: Rules = dataclasses.field(default_factory=Rules)
    """The house rules. `changed` also takes a preset's name, a file or a dict."""
    bets: tuple[float, ...] = (1, 2, 3, 4, 6, 8, 10, 12)
    """The allowed bets, rising. A 0 sits the round out. Rewards are in the same units."""
    observation: str = "count"
    """What the agent sees: "basic", "count", "composition" or "cards"."""
    count: Count = "hi-lo"
    """A name in `COUNT_SYSTEMS`, or ten tags for ace to ten."""
    true_count: str = "exact"
    """How the true count is rounded: "exact", "floor", "truncate" or "round"."""
    deck_resolution: float = 0.0
    """How finely the decks left are estimated: 0 for exactly, or 0.25, 0.5 or 1 deck."""
    reward: str = "payout"
    """It is "payout", "luck-adjusted" (the same mean, with less noise), or 1 at the "goal"."""
    risk_aversion: float = 0.0
    """Betting costs this much reward, times the square of the bet on all spots."""
    episode: str = "round"
    """How long an episode lasts: a "round", a "shoe" or a "trip"."""
    bankroll: float | None = None
    """The money at the start of a trip, in the units of `bets`."""
    max_rounds: int | None = None
    """The rounds after which a trip is truncated; by default 1,000."""
    illegal: str = "fallback"
    """For a masked action: "raise", or "fallback" to the smallest bet, decline or stand."""
    hands: int = 1
    """The spots that the agent plays, with the same bet on each. -v0 has only one."""
    observe_rules: bool = False
    """Whether the observation holds the rules. Not in -v0."""
    goal: float | None = None
    """The money at which a trip ends, if it is not lost first. Not in -v0."""
    noise: float = 1.0
    """The share of each card's luck that stays in a "payout" reward. It changes no mean."""

    def __post_init__(self) -> None:
        checked = {
            name: checks.one_of(name, getattr(self, name), CHOICES[name]) for name in CHOICES
        }
        checked["bets"] = _checked_bets(self.bets)
        checked["count"] = checked_count(self.count)
        checked["risk_aversion"] = checks.number("risk_aversion", self.risk_aversion, 0)
        checked["observe_rules"] = checks.flag("observe_rules", self.observe_rules)
        free_seats = MAX_SEATS - self.rules.other_players
        checked["hands"] = checks.whole_number("hands", self.hands, 1, free_seats)
        if checked["episode"] == "trip":
            smallest = next(bet for bet in checked["bets"] if bet) * self.hands
            rounds = DEFAULT_TRIP_ROUNDS if self.max_rounds is None else self.max_rounds
            checked["bankroll"] = checks.number("a trip's bankroll", self.bankroll, smallest, 1e15)
            checked["max_rounds"] = checks.whole_number("max_rounds", rounds, 1, 10**12)
            if self.goal is not None:
                checked["goal"] = checks.number("goal", self.goal, checked["bankroll"], 1e16, "(]")
        elif any(getattr(self, name) is not None for name in TRIP_LIMITS):
            raise ValueError("bankroll, goal and max_rounds apply to trips; add episode='trip'")
        checked["noise"] = checks.number("noise", self.noise, 0, 1)
        if checked["noise"] < 1 and checked["reward"] != "payout":
            raise ValueError(f"noise is for reward='payout', not {self.reward!r}; leave one out")
        if checked["reward"] == "goal" and self.goal is None:
            raise ValueError("reward='goal' is for a trip with a goal; add goal=")
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def changed(self, **keywords: Any) -> "Settings":
        """These settings with environment keywords applied. Any rule is a keyword too.

        The noise belongs to the reward, so a new `reward` comes with the usual one.
        """
        keywords = {"noise": 1.0} | keywords if "reward" in keywords else keywords
        checks.known_names("setting", keywords, KEYWORDS)
        rules = {name: keywords.pop(name) for name in RULE_NAMES if name in keywords}
        base = keywords.pop("rules", None)
        changed_rules = Rules.of(self.rules if base is None else base, **rules)
        return dataclasses.replace(self, rules=changed_rules, **keywords)

    def keywords(self) -> dict[str, Any]:
        """The environment keywords that give these settings, ready for JSON."""
        return dataclasses.asdict(self)

    @property
    def count_system(self) -> CountSystem:
        """The tags of `count`, with its starting count and whether it is balanced."""
        return count_system(self.count).for_deck(self.rules.one_deck)

    @property
    def shows_count(self) -> bool:
        """Whether the observation holds the running and true counts."""
        return self.observation in OBSERVATIONS_WITH_A_COUNT

    @property
    def luck_removed(self) -> float:
        """The share of the cards' luck that is taken out of the rewards."""
        return 1.0 if self.reward == "luck-adjusted" else 1 - self.noise

    @property
    def smallest_bet(self) -> float:
        """The smallest bet above zero."""
        return next(bet for bet in self.bets if bet)

    @property
    def actions(self) -> int:
        """The number of discrete actions: seven plays, and one for each bet."""
        return FIRST_BET + len(self.bets)


KEYWORDS = (*(setting.name for setting in dataclasses.fields(Settings)), *RULE_NAMES)
TABLE_KEYWORDS = {"rules", "bets", "hands", *RULE_NAMES}
"""The keywords that describe the table itself, and are the same for every agent at it."""


def moved_to(table: Settings, own: Settings) -> Settings:
    """An agent's `own` settings, with the rules, bets and hands of another `table`."""
    return own.changed(rules=table.rules, bets=table.bets, hands=table.hands)


def with_episode(settings: Settings, episode: str) -> Settings:
    """The settings with episodes of a "round" or a "shoe", and so with no bankroll."""
    reward = {"reward": "payout"} if settings.reward == "goal" else {}
    return settings.changed(episode=episode, **reward, **dict.fromkeys(TRIP_LIMITS))


def check_count_fits(settings: Settings) -> None:
    """Refuse tags whose counts would often pass the limits of an observation, or of a ramp."""
    if (largest := max(map(abs, settings.count_system.tags))) > HIGHEST_TAG:
        raise ValueError(
            f"with tags as large as {largest:g}, the counts would be clipped; divide each tag by "
            f"{math.ceil(largest / 4)}, which loses nothing, as tags may be fractions"
        )


def check_sees_the_side_bet(settings: Settings) -> None:
    """For a learner that is to count any side bet."""
    if (bet := settings.rules.offered) and settings.observation not in ("cards", "composition"):
        raise ValueError(
            f"{bet.name} needs a count of its own, which observation={settings.observation!r} does "
            "not show; use 'cards' or 'composition'"
        )


def counts_alike(one: Settings, other: Settings) -> bool:
    """Whether the two keep the same count, and round it in the same way."""
    return all(getattr(one, name) == getattr(other, name) for name in COUNTING)


def same_spread(one: Settings, other: Settings) -> bool:
    """Whether the two have the same bets, perhaps in different money."""
    scaled = [bet * other.bets[-1] / one.bets[-1] for bet in one.bets]
    return len(scaled) == len(other.bets) and all(map(math.isclose, scaled, other.bets))


def _checked_bets(given: object) -> tuple[float, ...]:
    read = parsing.amounts(given) if isinstance(given, str) else None
    listed = checks.listed("bets", read or given, "(1, 2, 4)")
    bets = [checks.number("each of bets", bet, 0, 1e9) for bet in listed]
    if any(0 < bet < 1e-9 for bet in bets):
        raise ValueError(f"each of bets must be 0, or at least 1e-9; got {checks.shown(given)}")
    if not any(bets) or len(bets) > MAX_BETS:
        raise ValueError(
            f"bets must hold 1 to {MAX_BETS} amounts, one above 0; got {checks.shown(given)}"
        )
    if any(low >= high for low, high in pairwise(bets)):
        raise ValueError(
            f"bets must go from smallest to largest, with no repeats; got {checks.shown(given)}"
        )
    return tuple(int(bet) if bet.is_integer() else bet for bet in bets)

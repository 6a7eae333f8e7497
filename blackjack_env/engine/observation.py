"""Observations in Python: their space, and their features by name."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from blackjack_env.game.counts import FULL_SHARES
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import features
from blackjack_env.kernel.codes import DECK, FIRST_BET, MAX_HANDS, Action

Observations = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

WIDTHS = {
    "basic": features.DEPTH,
    "count": features.SHARES,
    "composition": features.SHARES + 10,
    "cards": features.SHOWN + 10,
}
"""A trip adds one, and no two kinds are then alike."""

_TOTALS = np.arange(features.LOWEST_TOTAL, features.BUST_TOTAL + 1, dtype=np.float32)
_UPCARDS = np.arange(1, 11, dtype=np.float32)


def width(settings: Settings) -> int:
    return WIDTHS[settings.observation] + (settings.episode == "trip")


def kind_of(features: int) -> str:
    """The kind of observation that has this many features."""
    for kind, usual in WIDTHS.items():
        if features - usual in (0, 1):
            return kind
    raise ValueError(f"an observation has {features} features, but the kinds have {WIDTHS}")


def observation_space(settings: Settings) -> spaces.Box:
    low, high = np.zeros(width(settings), np.float32), np.ones(width(settings), np.float32)
    high[features.CARDS] = 22 * features.CARDS_SCALE
    high[features.SPLITS] = (MAX_HANDS - 1) * features.SPLITS_SCALE
    high[features.BET] = max(settings.bets[-1], 1) * features.BET_SCALE
    # A dry shoe can gain two decks, and then more cards are unseen than a full one holds.
    decks = settings.rules.decks + 2
    if settings.observation != "basic":
        low[features.DEPTH] = -1
    if settings.observation == "cards":
        high[features.SHOWN_CARDS] = 2 * decks * DECK * FULL_SHARES * features.SHOWN_SCALE
    elif settings.observation != "basic":
        system = settings.count_system
        most = decks * np.abs(system.card_tags()).sum() + abs(system.pivot) + 1
        counts = [features.RUNNING_COUNT, features.TRUE_COUNT]
        high[counts] = (
            2 * most * features.RUNNING_COUNT_SCALE,
            2 * most * DECK * features.TRUE_COUNT_SCALE,
        )
        low[counts] = -high[counts]
    if settings.observation == "composition":
        shares = slice(features.SHARES, features.SHARES + 10)
        low[shares], high[shares] = -features.SHARES_SCALE, features.SHARES_SCALE
    if settings.bankroll and settings.max_rounds:
        best_round = (2 * MAX_HANDS + settings.rules.blackjack_pays) * max(settings.bets[-1], 1)
        low[-1], high[-1] = -1e-6, 1 + settings.max_rounds * best_round / settings.bankroll
    return spaces.Box(low, high)


@dataclass(frozen=True)
class Sight:
    """A batch of observations, read in natural units."""

    rows: Observations

    def only(self, which: ArrayLike) -> "Sight":
        return Sight(self.rows.take(np.asarray(which), axis=0))

    @property
    def kind(self) -> str:
        return kind_of(self.rows.shape[1])

    @property
    def legal(self) -> Flags:
        """A flag for each Action."""
        return self.rows[:, features.LEGAL : features.LEGAL + FIRST_BET] > 0

    @property
    def betting(self) -> Flags:
        return self.rows[:, features.BETTING] > 0

    @property
    def can_sit_out(self) -> Flags:
        return self.rows[:, features.CAN_SIT_OUT] > 0

    @property
    def total(self) -> Integers:
        """0 before the deal, and 22 for any bust."""
        return (self.rows[:, features.TOTAL : features.UPCARD] @ _TOTALS).astype(np.int64)

    @property
    def upcard(self) -> Integers:
        """0 before the deal, and 1 for an ace."""
        return (self.rows[:, features.UPCARD : features.SOFT] @ _UPCARDS).astype(np.int64)

    @property
    def soft(self) -> Flags:
        return self.rows[:, features.SOFT] > 0

    @property
    def pair(self) -> Flags:
        return self.rows[:, features.PAIR] > 0

    @property
    def blackjack(self) -> Flags:
        return self.rows[:, features.BLACKJACK] > 0

    @property
    def cards(self) -> Integers:
        return (self.rows[:, features.CARDS] / features.CARDS_SCALE).astype(np.int64)

    @property
    def splits(self) -> Integers:
        return (self.rows[:, features.SPLITS] / features.SPLITS_SCALE).astype(np.int64)

    @property
    def bet(self) -> Observations:
        return self.rows[:, features.BET] / features.BET_SCALE

    @property
    def depth(self) -> Observations:
        """The share of the shoe that has been seen."""
        return self.rows[:, features.DEPTH]

    @property
    def running_count(self) -> Observations:
        return self.rows[:, features.RUNNING_COUNT] / features.RUNNING_COUNT_SCALE

    @property
    def true_count(self) -> Observations:
        return self.rows[:, features.TRUE_COUNT] / features.TRUE_COUNT_SCALE

    @property
    def shares(self) -> NDArray[np.float64]:
        """Of the unseen cards, ace to ten."""
        surplus = self.rows[:, features.SHARES : features.SHARES + 10] / features.SHARES_SCALE
        return np.asarray(np.maximum(surplus + FULL_SHARES, 0))

    @property
    def shown(self) -> Integers:
        """Cards shown since the last observation, ace to ten."""
        return (self.rows[:, features.SHOWN_CARDS] / features.SHOWN_SCALE).astype(np.int64)

    def unseen(self, cards: int) -> Integers:
        """How many of each value are unseen, in a shoe of this many cards."""
        left = np.rint((1 - self.depth) * cards)
        return np.asarray(np.rint(self.shares * left[:, None]), np.int64)

    def count(self, balanced: bool) -> Observations:
        """The count that a counter acts on: true if the system is balanced, else running."""
        return self.true_count if balanced else self.running_count


def encode(
    settings: Settings,
    *,
    legal: list[Action],
    total: int,
    soft: bool,
    pair: bool,
    splits: int,
    upcard: int,
    unseen: NDArray[np.float64],
    running_count: float,
    true_count: float,
) -> Observations:
    """An observation of a made-up two-card hand at the smallest bet, to question an agent with."""
    row = np.zeros(WIDTHS["composition"], np.float32)
    row[[features.LEGAL + action for action in legal]] = 1
    row[[features.TOTAL + total - features.LOWEST_TOTAL, features.UPCARD + upcard - 1]] = 1
    row[[features.SOFT, features.PAIR, features.CARDS]] = soft, pair, 2 * features.CARDS_SCALE
    row[features.SPLITS] = splits * features.SPLITS_SCALE
    row[features.BET] = settings.smallest_bet * features.BET_SCALE
    row[features.DEPTH] = 1 - unseen.sum() / settings.rules.cards
    if settings.observation != "cards":
        row[features.RUNNING_COUNT] = running_count * features.RUNNING_COUNT_SCALE
        row[features.TRUE_COUNT] = true_count * features.TRUE_COUNT_SCALE
        row[features.SHARES :] = (unseen / unseen.sum() - FULL_SHARES) * features.SHARES_SCALE
    return row[: WIDTHS[settings.observation]]


_HAND = ("total", "soft", "pair", "blackjack", "cards", "splits", "upcard", "bet")
_COUNT = (*_HAND, "depth", "running_count", "true_count")
_FEATURES = {
    "basic": _HAND,
    "count": _COUNT,
    "composition": (*_COUNT, "shares"),
    "cards": (*_HAND, "depth", "shown"),
}


def decode(observation: ArrayLike, settings: Settings) -> dict[str, Any]:
    """One observation as plain Python values, or a batch as arrays."""
    rows = np.asarray(observation, np.float32)
    if rows.ndim not in (1, 2) or rows.shape[-1] != width(settings):
        raise ValueError(
            f"observations here have {width(settings)} features; got shape {rows.shape}"
        )
    sight = Sight(np.atleast_2d(rows))
    offer, surrender = sight.legal[:, Action.DECLINE], sight.legal[:, Action.SURRENDER]
    stages = [sight.betting & (sight.total > 0), sight.betting, offer & surrender, offer]
    decoded = {"phase": np.select(stages, ["over", "bet", "early-surrender", "insurance"], "play")}
    decoded |= {name: getattr(sight, name) for name in _FEATURES[settings.observation]}
    if settings.bankroll:
        decoded["bankroll"] = sight.rows[:, -1] * settings.bankroll
    return decoded if rows.ndim == 2 else {name: row[0].tolist() for name, row in decoded.items()}

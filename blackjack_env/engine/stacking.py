"""Shoes arranged by hand: `reset(options={"cards": ..., "shoe": ...})`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from blackjack_env.game.cards import Card, Cards, Rank, Suit, parse_cards
from blackjack_env.game.chart import value_name
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import CARD_VALUES, DECK
from blackjack_env.support import checks
from blackjack_env.support.arrays import Integers

_TENS = (Rank.TEN, Rank.KING, Rank.QUEEN, Rank.JACK)


@dataclass(frozen=True)
class Stack:
    on_top: list[int]
    others: Integers
    """The rest of a full shoe, as card codes."""
    beneath: Integers | None
    """In a part-dealt shoe, how many of each value lie under the stacked cards."""

    @classmethod
    def from_options(cls, options: Mapping[str, Any] | None, rules: Rules) -> "Stack | None":
        # Minari hands its own option on to the environment.
        options = {key: value for key, value in (options or {}).items() if key != "minari_autoseed"}
        if not options:
            return None
        checks.known_names("reset option", options, ("cards", "shoe"))
        left = np.full(DECK, rules.decks)
        on_top = _pick(options.get("cards", ""), left, rules)
        others = np.repeat(np.arange(DECK), left)
        if "shoe" not in options:
            return cls(on_top, others, None)
        held = np.array(checked_shoe(options["shoe"], rules.full_shoe))
        beneath = held - np.bincount(CARD_VALUES[on_top], minlength=11)[1:]
        if not held.any():
            raise ValueError("shoe holds no cards; give it at least one")
        if beneath.min() < 0:
            short = int(beneath.argmin())
            raise ValueError(
                f"cards has more of value {value_name(short + 1)} than the {held[short]} in shoe"
            )
        return cls(on_top, others, beneath)

    def order(self, seed: np.uint64, burn_cards: int) -> tuple[Integers, Integers]:
        """The cards that are gone, and the rest. Burn cards never come from the stacked ones."""
        others = np.random.default_rng(seed).permutation(self.others)
        gone = np.arange(len(others)) < burn_cards
        if self.beneath is not None:
            for value, count in enumerate(self.beneath, start=1):
                places = np.flatnonzero(CARD_VALUES[others] == value)
                gone[places] = np.arange(len(places)) >= count
        return others[gone], np.array([*self.on_top, *others[~gone]], np.int64)


def checked_shoe(shoe: object, most: Sequence[int]) -> list[int]:
    """Ten counts, ace to ten."""
    counts = checks.listed("shoe", shoe, "ten counts for A to T")
    if len(counts) != 10:
        raise ValueError(f"shoe needs ten counts, for A to T; got {len(counts)}")
    return [
        checks.whole_number(f"shoe's count of value {value_name(value)}", count, 0, limit)
        for value, (count, limit) in enumerate(zip(counts, most, strict=True), start=1)
    ]


def _pick(cards: Cards, left: Integers, rules: Rules) -> list[int]:
    """Take the cards out of `left`. One with no suit gets any that is free; T is any ten."""
    wanted = parse_cards(cards)
    picked = [0] * len(wanted)
    most_particular_first = sorted(
        enumerate(wanted), key=lambda item: (item[1][1] is None, item[1][0] == Rank.TEN)
    )
    for position, (rank, suit) in most_particular_first:
        ranks = _TENS if rank == Rank.TEN and suit is None else (rank,)
        suits = [Suit((position + turn) % 4) for turn in range(4)] if suit is None else [suit]
        codes = [Card(rank, suit).code for rank in ranks for suit in suits]
        free = [code for code in codes if left[code]]
        if not free:
            name = str(rank if suit is None else Card(rank, suit))
            raise ValueError(
                f"cards asks for the {name} too often: with decks={rules.decks} "
                f"the shoe holds {len(codes) * rules.decks}"
            )
        picked[position] = free[0]
        left[free[0]] -= 1
    return picked

"""Changing the order of a shoe from outside: by `reset(options=...)`, or for search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from blackjack_env.game.cards import Card, Cards, Rank, Suit, parse_cards
from blackjack_env.game.chart import value_name
from blackjack_env.game.rules import Rules
from blackjack_env.kernel import single_moves, state
from blackjack_env.kernel.codes import CARD_VALUES, DECK, Phase
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.state import VALUES, Game
from blackjack_env.support import checks
from blackjack_env.support.array_types import Integers

_TENS = (Rank.TEN, Rank.KING, Rank.QUEEN, Rank.JACK)


@dataclass(frozen=True)
class Stack:
    """The cards that a user has asked to be dealt first, and what lies under them."""

    on_top: list[int]
    """The stacked cards, as card codes in the order of dealing."""
    others: Integers
    """The rest of a full shoe, as card codes."""
    beneath: Integers | None
    """In a part-dealt shoe, how many of each value lie under the stacked cards."""

    @classmethod
    def from_options(cls, options: Mapping[str, Any] | None, rules: Rules) -> "Stack | None":
        """The stack that the options of `reset` ask for, or None if they ask for nothing."""
        # Minari hands its own option on to the environment.
        options = {key: value for key, value in (options or {}).items() if key != "minari_autoseed"}
        if not options:
            return None
        checks.known_names("reset option", options, ("cards", "shoe"))
        left = rules.decks * rules.one_deck.cards
        on_top = _pick(options.get("cards", ""), left, rules)
        others = np.repeat(np.arange(DECK), left)
        if "shoe" not in options:
            return cls(on_top, others, None)
        held = np.array(checked_shoe(options["shoe"], rules.full_shoe))
        beneath = held - np.bincount(CARD_VALUES[on_top], minlength=11)[1:]
        if not held.any():
            raise ValueError("shoe holds no cards; give it at least one")
        if beneath.min() < 0:
            lacking = int(beneath.argmin())
            value = value_name(lacking + 1)
            raise ValueError(f"cards has more of value {value} than the {held[lacking]} in shoe")
        return cls(on_top, others, beneath)

    def order(self, seed: np.uint64, burn_cards: int) -> tuple[Integers, Integers]:
        """The cards that are already out of the shoe, and the rest in the order of dealing.

        Those that are out are the burn cards, or all that a part-dealt shoe lacks. They never come
        from the stacked cards.
        """
        others = np.random.default_rng(seed).permutation(self.others)
        gone = np.arange(len(others)) < burn_cards
        if self.beneath is not None:
            for value, count in enumerate(self.beneath, start=1):
                places = np.flatnonzero(CARD_VALUES[others] == value)
                gone[places] = np.arange(len(places)) >= count
        return others[gone], np.array([*self.on_top, *others[~gone]], np.int64)


def checked_shoe(shoe: object, most: Sequence[int]) -> list[int]:
    """Check that a shoe is ten counts of cards, ace to ten, each no more than its `most`."""
    counts = checks.listed("shoe", shoe, "ten counts for A to T")
    if len(counts) != 10:
        raise ValueError(f"shoe needs ten counts, for A to T; got {len(counts)}")
    return [
        checks.whole_number(f"shoe's count of value {value_name(value)}", count, 0, limit)
        for value, (count, limit) in enumerate(zip(counts, most, strict=True), start=1)
    ]


def _pick(cards: Cards, left: Integers, rules: Rules) -> list[int]:
    """Take the cards out of `left`, which counts the copies of each card, and return their codes.

    A card with no suit gets any suit that is free, and a ten with no suit any ten-value card.
    """
    wanted = parse_cards(cards)
    picked = [0] * len(wanted)

    def freedom(position: int) -> tuple[bool, bool]:
        rank, suit = wanted[position]
        return suit is None, rank == Rank.TEN

    # The cards with the fewest options go first, so that no other card takes what they need.
    for position in sorted(range(len(wanted)), key=freedom):
        rank, suit = wanted[position]
        ranks = _TENS if rank == Rank.TEN and suit is None else (rank,)
        # The first suit to try changes with the position, so that the cards come in mixed suits.
        suits = [Suit((position + turn) % 4) for turn in range(4)] if suit is None else [suit]
        codes = [Card(rank, suit).code for rank in ranks for suit in suits]
        free = [code for code in codes if left[code]]
        if not free:
            name = str(rank if suit is None else Card(rank, suit))
            copies = rules.one_deck.cards[codes].sum() * rules.decks
            raise ValueError(
                f"cards asks for the {name} too often: with decks={rules.decks} the shoe holds "
                f"{copies}"
                if copies
                else f"a {rules.one_deck} has no {name}; use a J, Q or K"
            )
        picked[position] = free[0]
        left[free[0]] -= 1
    return picked


def arrange(records: Records[state.Table], games: Records[Game], stack: Stack) -> None:
    """Start a new shoe at the first of these tables, in the stack's order."""
    table, shoe, game = records[0], records[0].shoe, games[0]
    burn_cards, game.burn_cards = game.burn_cards, 0  # the stack chooses which cards are burnt
    single_moves.shuffle(records, games)
    game.burn_cards = burn_cards
    table.phase, table.hole_down = Phase.BET, False

    gone, to_come = stack.order(shoe.random, burn_cards)
    shoe.cards[: shoe.length] = [*gone, *to_come]
    shoe.shuffled = len(gone) + len(stack.on_top)
    if stack.beneath is None:  # the cards that are gone were burnt, and nobody saw them
        shoe.dealt, shoe.face_down[:] = len(gone), np.bincount(gone, minlength=DECK)
    else:  # they were dealt in earlier rounds, and are in the count
        for _ in gone:
            single_moves.deal_face_up(records, games)


def shuffle_unseen(table: state.Table, seats: int, random: np.random.Generator) -> None:
    """Deal every card that nobody has seen afresh: the hole card, the shoe and the burnt."""
    shoe, cards = table.shoe, table.shoe.cards[: table.shoe.length]

    # The unseen cards' places: first those discarded face down, and last the hole card.
    face_down = [
        place
        for card in np.flatnonzero(shoe.face_down)
        for place in np.flatnonzero(cards == card)[: shoe.face_down[card]]
    ]
    places = [*face_down, *range(shoe.dealt, shoe.length)]
    if table.hole_down:
        places.append(shoe.round_start + 2 * seats + 1)  # after two for each seat, and the upcard

    unseen = random.permutation(cards[places])
    if table.hole_down:  # it cannot have the value that the peek ruled out
        hole = random.choice(np.flatnonzero(CARD_VALUES[unseen] != table.ruled_out))
        table.hole = unseen[hole]
        unseen = np.append(random.permutation(np.delete(unseen, hole)), table.hole)
    cards[places], table.side.counted = unseen, 0

    # Other cards now lie face down, so the shoe's sums of those are made again.
    buried = np.bincount(CARD_VALUES[unseen[: int(shoe.buried_size)]], minlength=VALUES)
    shoe.pool[:], shoe.buried[:] = shoe.pool + shoe.buried - buried, buried
    shoe.face_down[:] = np.bincount(unseen[: len(face_down)], minlength=DECK)
    shoe.shuffled, shoe.random = shoe.length, random.integers(2**64, dtype=np.uint64)

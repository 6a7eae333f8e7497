"""From the cards shown to the cards unseen, for any agent that keeps its own count.

A tracker reads the observation `cards`: the cards `shown`, the shoe's `depth`, which says how many
are gone, and whether a round is under way. It knows only what a full shoe holds.
"""

import copy
from collections.abc import Sequence
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from blackjack_env.game.decks import DECKS, STANDARD, Deck
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FIRST_BET, Action
from blackjack_env.kernel.compiler import entry, inline_fastmath
from blackjack_env.kernel.record_types import allocate, as_records
from blackjack_env.kernel.vectors import load, store, total
from blackjack_env.observation.conversion import convert
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.side_bet_cards import unseen_cards
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Flags, Floats, Integers, Observations, Singles

CARD_KINDS = 10
"""The values that a card can have, ace to ten."""
_IN_A_DECK = np.array([deck.by_value for deck in DECKS.values()])


class Tally(Protocol):
    """What a tracker knows of one table. Each array has a number for each value, ace to ten."""

    unseen: Annotated[Floats, CARD_KINDS]
    this_round: Annotated[Floats, CARD_KINDS]  # shown since the last round ended
    held_back: Annotated[Floats, CARD_KINDS]  # shown, and not yet taken by `take_shown`
    new_shoe: bool  # the last observation was the first since a shuffle


class TrackedColumns(NamedTuple):
    """Where `track` finds its features in a row, and the size of the shoe."""

    legal: int
    depth: int
    shown: int
    shown_scale: float
    decks: int
    deck: int
    deck_size: int

    @classmethod
    def of(cls, layout: Layout, decks: int) -> "TrackedColumns":
        if "shown" not in layout.slots:
            raise ValueError(f"a tally is kept from observation='cards', and this is {layout}")
        legal, depth, shown = (layout.slots[name] for name in ("legal", "depth", "shown"))
        return cls(
            legal.at, depth.at, shown.at, shown.scale, decks, layout.deck.number, layout.deck.size
        )


class Tracker:
    """Keeps a tally of the unseen cards at each of several tables.

    Show it every observation, an episode's last included. Its tally then equals the observation
    `composition`, except where docs/environment.md says.
    """

    _by_card: Singles | None = None

    def __init__(self, size: int, decks: int, deck: Deck = STANDARD) -> None:
        self.decks = decks
        self.tallies = allocate(Tally, size)
        self.tallies["unseen"] = decks * deck.by_value

    @classmethod
    def after(cls, before: "Tracker | None", sight: Sight, decks: int) -> "Tracker":
        """A tracker that has seen one more batch. `before`, an agent's state, is left as it was."""
        if before is None:
            tracker = cls(len(sight.rows), decks, sight.layout.deck)
        else:
            tracker = copy.copy(before)
            tracker.tallies = as_records(Tally, before.tallies.view(np.uint8).copy())
        tracker.update(sight)
        return tracker

    def update(self, sight: Sight) -> None:
        """Take in the next observation of every table."""
        if len(sight.rows) != len(self.tallies):
            raise ValueError(
                f"this state is for {len(self.tallies)} tables, but there are {len(sight.rows)} "
                "observations; start with state=None"
            )
        _track_each(self.tallies, sight.rows, TrackedColumns.of(sight.layout, self.decks))
        if sight.layout.contents.by_card:
            self._by_card = unseen_cards(sight, self.decks, self._by_card)

    @property
    def unseen(self) -> Floats:
        """By table and value, ace to ten."""
        return self.tallies["unseen"]

    @property
    def new_shoe(self) -> Flags:
        """For each table, whether its last observation was the first since a shuffle."""
        return self.tallies["new_shoe"]

    def counted(self, sight: Sight, settings: Settings) -> Sight:
        """Its last observations, as these settings show them with its tally of the shoe.

        The true count is exact, and the count ignores suits.
        """
        system, left = settings.count_system, np.maximum(self.unseen @ np.ones(CARD_KINDS), 1)
        running = system.pivot - self.unseen @ system.tags
        known = {"running_count": running, "true_count": running * system.deck.size / left}
        if settings.observation == "composition":
            known["shares"] = self.unseen / left[:, None]
            if self._by_card is not None:
                known["card_shares"] = self._by_card / left[:, None]
        contents = sight.layout.contents._replace(kind=settings.observation)
        return convert(sight, sight.layout.version.layout(settings, contents), **known)

    def refuse_missed_cards(self, sight: Sight) -> None:
        """Only a step that showed as many of a value as it could may leave the tally behind."""
        left = np.rint((1 - sight.depth) * sight.layout.deck.size * self.decks)
        lags = self.unseen @ np.ones(CARD_KINDS) > left
        if lags.any() and (sight.shown[lags] < sight.layout.slots["shown"].high).all(axis=1).any():
            raise ValueError(
                "it counts the cards, but has missed some. Pass back the state that predict gives, "
                "and show it each episode's last observation; or, as a VecEnv skips those, make "
                "the environment with episode='shoe'"
            )

    def take_shown(self, which: Integers, layout: Layout) -> Floats:
        """The cards shown at these tables since they were last taken, or since the shuffle.

        It is for a model that sees only some of the observations. Cards that its layout has no
        room for are held back for the next time, as the environment would hold them.
        """
        held_back = self.tallies["held_back"]
        taken: Floats = np.minimum(held_back[which], layout.slots["shown"].high)
        held_back[which] -= taken
        return taken


@inline_fastmath
def track(tally: Tally, row: Observations, columns: TrackedColumns) -> None:
    """Take in one observation. This is the one rule by which a shuffle is known."""
    cards, in_a_deck = columns.deck_size * columns.decks, _IN_A_DECK[columns.deck]
    gone = np.rint(row[columns.depth] * cards)
    shown = load(row, columns.shown) * (1 / columns.shown_scale)
    # All are small whole numbers, so any order sums them exactly.
    seen_before, just_shown = cards - total(load(tally.unseen, 0)), total(shown)
    store(tally.unseen, 0, load(tally.unseen, 0) - shown)
    store(tally.held_back, 0, load(tally.held_back, 0) + shown)
    this_round = load(tally.this_round, 0) + shown

    tally.new_shoe = False
    if gone == just_shown:
        # All the cards that are gone are in this observation. So the shoe has been shuffled,
        # unless these are the first cards after a bet off the top.
        tally.new_shoe = gone == 0 or seen_before != 0
        store(tally.unseen, 0, columns.decks * load(in_a_deck, 0) - shown)
        store(tally.held_back, 0, shown)
        this_round = shown
    elif gone < seen_before + just_shown:
        # Cards have come back, so the shoe ran dry. Only this round's are still out of it, and if
        # there were no discards to go on with, it has gained a deck.
        store(tally.this_round, 0, this_round)
        decks_added = max(np.rint((total(this_round) - gone) / columns.deck_size), 0)
        for value in range(CARD_KINDS):
            in_the_shoe = (columns.decks + decks_added) * in_a_deck[value]
            tally.unseen[value] = max(in_the_shoe - tally.this_round[value], 0)

    has_a_choice = False
    for action in range(Action.HIT.value, FIRST_BET):
        has_a_choice |= row[columns.legal + action] > 0
    store(tally.this_round, 0, this_round * int(has_a_choice))  # with none, the round is over


@entry
def _track_each(tallies: Sequence[Tally], rows: Observations, columns: TrackedColumns) -> None:
    for index in range(len(tallies)):
        track(tallies[index], rows[index], columns)

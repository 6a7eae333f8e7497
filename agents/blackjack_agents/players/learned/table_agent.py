"""The agent that a table of hands makes: it plays its best line, and bets by the round's value."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Protocol, Self

import numpy as np

from blackjack_agents.agent import Agent, TrainedAgent
from blackjack_agents.parts import Amounts, Bettor, FlatBettor, Learned, Parts, Player
from blackjack_agents.players.chart_agent import StandIn
from blackjack_agents.players.learned.hand_table import (
    FEATURES_TO_CHOOSE,
    KEYS,
    LEGAL,
    ColumnOffsets,
    Keys,
    write_keys,
)
from blackjack_agents.players.learned.measures import ShoeReader, ShoeView, read_shoe
from blackjack_agents.players.learned.networks import best_legal
from blackjack_agents.players.learned.rows import Row, best_of, round_value, write_values
from blackjack_agents.players.learned.side_values import NO_WORTHS, side_value
from blackjack_agents.ramp import best_bets
from blackjack_agents.risk import risk_adjusted
from blackjack_env.batches.tables import CompiledLoop
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.bulk import Arrays, step_and_log
from blackjack_env.kernel.codes import DECK, FIRST_BET, Action, Job
from blackjack_env.kernel.compiler import inline_fastmath, unshared_entry
from blackjack_env.kernel.record_types import Records, allocate
from blackjack_env.kernel.state import RoundLog
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.released import V1
from blackjack_env.observation.side_bet_cards import CardReader, read_cards
from blackjack_env.observation.sight import Sight, encode
from blackjack_env.observation.tracker import Tally
from blackjack_env.policies.origin import Origin
from blackjack_env.support.array_types import Flags, Floats, Integers, Observations, Singles

LEVELS = np.linspace(-0.25, 0.25, 1001)
"""A grid of values of a round. An agent keeps how often its training met each."""


def levels_of(values: Floats | Singles) -> Singles:
    """How many of these values of a round are nearest to each of the LEVELS."""
    places = np.rint(np.interp(np.nan_to_num(values), LEVELS, range(len(LEVELS)))).astype(int)
    return np.bincount(places, minlength=len(LEVELS)).astype(np.float32)


class Situation(Protocol):
    """An observation, as a table of hands reads it."""

    key: Annotated[Keys, KEYS]
    place: int  # among the mean squares
    shoe: ShoeView
    values: Annotated[Floats, FIRST_BET]  # of the legal plays; or, before a bet, the round's first
    tally: Tally


class Reading(NamedTuple):
    """How to read the rows of one layout, and the price of a play's risk."""

    offsets: ColumnOffsets
    reader: ShoeReader
    price: float
    side_cards: CardReader
    side_worths: Singles


@dataclass(frozen=True, eq=False)
class HandTable:
    """What a `TableDQN` has learned."""

    settings: Settings
    """Where it learned, with the observation that its measures of the shoe stand for."""
    rows: Records[Row]
    curved: bool
    levels: Singles
    """How often its training met each of the LEVELS."""
    squares: Floats
    """As `new_squares` has them, over the round's own. With zeros, it plays to win the most."""
    side_worths: Singles = field(default_factory=NO_WORTHS.copy)
    """For the side bet of its `settings`, as `side_value` takes them."""

    @functools.lru_cache(maxsize=8)  # noqa: B019 (the few tables that this keeps alive are small)
    def reading(self, layout: Layout, table: Settings, price: float) -> Reading:
        """At any `table`, thinness is centred as it was in training."""
        own = ShoeReader.of(V1.layout(self.settings), self.settings)
        reader = ShoeReader.of(layout, table)._replace(mean_thinness=own.mean_thinness)
        offsets = ColumnOffsets.of(layout, self.settings.rules)
        is_its_own_bet = table.rules.offered == self.settings.rules.offered
        side_worths = self.side_worths if is_its_own_bet else NO_WORTHS
        return Reading(
            offsets, reader, price, CardReader.of(layout, table.rules.decks), side_worths
        )

    def situations(
        self, sight: Sight, table: Settings | None = None, price: float = 0.0
    ) -> Records[Situation]:
        """With a `price`, each play's value is less the charge for its risk at the bet made."""
        if sight.kind != self.settings.observation:
            raise ValueError(
                f"observation must be {self.settings.observation!r}, not {sight.kind!r}"
            )
        found = allocate(Situation, len(sight.rows))
        reading = self.reading(sight.layout, table or self.settings, price)
        learned, seen = (self.rows, self.squares), np.ascontiguousarray(sight.rows)
        _value_each(reading, *learned, seen, found, np.zeros(DECK, np.float32))
        return found

    def effects_of_removal(self) -> Floats:
        """What it thinks that taking one of each value from a full shoe does to a round's value.

        They are against taking a random card. It must see the composition.
        """
        rules = self.settings.rules
        shares = (rules.full_shoe - np.eye(len(rules.full_shoe))) / (rules.cards - 1)
        sight = encode(V1.layout(self.settings), len(shares), betting=1, shares=shares)
        values = self.situations(sight)["values"][:, 0]
        return np.asarray(values - rules.one_deck.shares @ values)


def table_agent(
    name: str,
    table: HandTable,
    keeps_tally: bool,
    env_id: str | None = None,
    training: Mapping[str, Any] | None = None,
) -> TrainedAgent:
    """If it learned only to play, it bets the minimum; if only to bet, it plays basic strategy."""
    player, bettor = (
        kind(name, table.settings).changed(table=table, origin=Origin(env_id))
        for kind in (TablePlayer, ValueBettor)
    )
    parts: Any = {
        Job.BET_AND_PLAY: (player, bettor),
        Job.PLAY: (player, FlatBettor.beside(player)),
        Job.BET: (StandIn.beside(bettor), bettor),
    }[Origin(env_id).job]
    return TrainedAgent(name, Parts(parts[0], parts[1], keeps_tally), training)


def hand_table_of(agent: Agent) -> HandTable | None:
    """The one that it bets by, or else plays by."""
    return next((part.table for part in agent.parts.both if isinstance(part, _ByTable)), None)


class _ByTable(Learned):
    table: HandTable

    @functools.cached_property
    def price(self) -> float:
        """The price of risk that gives the best SCORE over the values that training met.

        It is 0 if no shoe seems to win. A round's mean square result is taken to be 1, since any
        other constant would only rescale the price.
        """
        met = self.table.levels > 0
        chances = self.table.levels[met] / self.table.levels[met].sum(dtype=float)
        return best_bets(chances, LEVELS[met], np.ones(met.sum()), self.settings.bets)[1]


class ValueBettor(_ByTable, Bettor):
    """It bets `value / (2 * price)`, at the price of risk that gives its own values the best SCORE.

    The price follows from the table's bets, so one agent serves any spread and any money.
    """

    def round_values(self, sight: Sight) -> Floats:
        """What it expects a bet of 1 to win."""
        return self.table.situations(sight, self.settings)["values"][:, 0]

    def bet(self, sight: Sight) -> Amounts | None:
        return self.round_values(sight) / (2 * self.price) if self.price else None


class TablePlayer(_ByTable, Player):
    """Where the bets go by value, it charges each play for its risk at the price that sets them.

    With a flat bet, beside any other bettor, or where no shoe seems to win, it plays for the most.
    """

    weighs_risk = False

    def partnered_with(self, bettor: Bettor) -> Self:
        weighs_risk = isinstance(bettor, ValueBettor)
        return self if weighs_risk == self.weighs_risk else self.changed(weighs_risk=weighs_risk)

    @property
    def price_for_plays(self) -> float:
        return self.price if self.weighs_risk and len(self.settings.bets) > 1 else 0.0

    def play(self, sight: Sight, legal: Flags) -> Integers:
        found = self.table.situations(sight, self.settings, self.price_for_plays)
        return best_legal(found["values"], legal)

    def makes_side_bet(self, sight: Sight) -> Flags:
        return np.asarray(
            self.table.situations(sight, self.settings)["values"][:, Action.INSURE] > 0
        )

    def compiled_loop(self, parts: Parts) -> tuple[CompiledLoop, Layout] | None:
        bets_too = isinstance(parts.bettor, ValueBettor) and parts.bettor.table is self.table
        if parts.errors or not (parts.share_a_view and (bets_too or parts.bettor.stands_in)):
            return None
        # The nearest bet to value / (2 * price) changes at the midpoints between the bets. With no
        # price, it always bets the smallest above zero.
        settings, price = parts.settings, bets_too * self.price
        bets = np.array(settings.bets, float)
        thresholds = price * (bets[1:] + bets[:-1]) if price else np.where(bets[:-1], 1e9, -1e9)
        layout = V1.layout(settings).only(FEATURES_TO_CHOOSE)
        reading = self.table.reading(layout, settings, self.price_for_plays)
        situation = allocate(Situation)
        situation["tally"]["unseen"] = settings.rules.full_shoe
        learned = self.table.rows, self.table.squares
        kept = situation, np.zeros(DECK, np.float32)
        return functools.partial(_play_rounds, reading, *learned, thresholds, *kept), layout


@inline_fastmath
def _best_action(
    reading: Reading,
    rows: Sequence[Row],
    squares: Floats,
    row: Observations,
    now: Situation,
    side_unseen: Singles,
) -> int:
    """The best play, or FIRST_BET. It fills in the situation, and keeps the side bet's cards."""
    if reading.side_cards.offer:
        is_offered = row[reading.side_cards.offer] > 0
        if reading.side_cards.is_tallied != is_offered:  # an offer shows no new cards
            read_cards(row, reading.side_cards, side_unseen)
        if is_offered:
            now.values[Action.INSURE.value] = worth = side_value(reading.side_worths, side_unseen)
            makes_it = worth > 0 and row[reading.offsets.legal + Action.INSURE.value] > 0
            return Action.INSURE.value if makes_it else Action.DECLINE.value
    read_shoe(row, reading.reader, now.tally, now.shoe)
    now.place = write_keys(row, reading.offsets, now.key)
    if not now.key[LEGAL]:
        now.values[0] = round_value(rows, now.shoe)
        return FIRST_BET
    write_values(rows, now.key, now.shoe, now.values)
    bet, own = row[reading.offsets.bet] / reading.offsets.bet_scale, squares[now.place]
    for play in range(FIRST_BET):
        now.values[play] = risk_adjusted(now.values[play], own[play], bet, reading.price)
    return best_of(now.values)


@unshared_entry
def _value_each(
    reading: Reading,
    rows: Sequence[Row],
    squares: Floats,
    observations: Observations,
    found: Sequence[Situation],
    side_unseen: Singles,
) -> None:
    for at in range(len(found)):
        _best_action(reading, rows, squares, observations[at], found[at], side_unseen)


@unshared_entry
def _play_rounds(
    reading: Reading,
    rows: Sequence[Row],
    squares: Floats,
    bet_thresholds: Floats,
    situations: Sequence[Situation],
    side_unseen: Singles,
    arrays: Arrays,
    log: Sequence[RoundLog],
) -> None:
    """Play at one table, which stays in the processor's cache."""
    now, played = situations[0], 0
    while played < len(log):
        action = _best_action(reading, rows, squares, arrays.observations[0], now, side_unseen)
        if action == FIRST_BET:
            for threshold in bet_thresholds:
                action += 1 if now.values[0] > threshold else 0
        if step_and_log(arrays, action, log[played]):
            played += 1

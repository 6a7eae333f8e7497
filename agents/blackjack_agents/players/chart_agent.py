"""Players that look every choice up in a chart, and so can also run inside the kernel."""

import functools
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from blackjack_agents.agent import Agent, Assembled, flat_bettor
from blackjack_agents.indices import (
    IndexPlay,
    allowed_bits,
    by_cell_and_bit,
    charts_by_count,
    choice_of,
)
from blackjack_agents.parts import Bettor, Parts, Player
from blackjack_agents.ramp import stand_ins
from blackjack_agents.side_bet_count import SideBetCount
from blackjack_agents.side_count import SideCount, count_indexes, counting_on_the_side, counts_in
from blackjack_env.engine.kernel_settings import new_strategy
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import HANDS, Chart
from blackjack_env.game.descriptions import rules_in_words, unusual_rules
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings, counts_alike
from blackjack_env.kernel.codes import (
    ACTION_BITS,
    BUST_TOTAL,
    CELL_BITS,
    COUNTS,
    LOWEST_COUNT,
    TEN,
    Action,
)
from blackjack_env.kernel.keys import ROWS_BY_KEY, write_kinds
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.state import Strategy
from blackjack_env.kernel.strategy import look_up
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Flags, Floats, Integers
from blackjack_env.support.files import notice

_NO_COUNTS = np.zeros((0, 3))


def kinds_of(sight: Sight) -> Integers:
    """Each hand's `Kind`."""
    contents, kinds = sight.layout.contents, np.zeros(len(sight.rows), np.int64)
    if contents.has_special_hands:
        free = sight.free if contents.free_stakes else kinds
        for_bonuses = (sight.bonus_draw, sight.cards) if contents.bonuses else (kinds, kinds)
        hands = (
            np.minimum(sight.total, 21),
            sight.soft,
            sight.legal @ ACTION_BITS,
            free,
            *for_bonuses,
        )
        write_kinds(np.column_stack(hands), kinds)
    return kinds


def chart_rows(sight: Sight) -> Integers:
    """Each hand's row in a chart: its pair's if it could be split, and otherwise its total's."""
    as_pair = sight.pair & (sight.legal[:, Action.SPLIT] | sight.legal[:, Action.DECLINE])
    key = kinds_of(sight), as_pair.astype(int), sight.soft.astype(int), np.minimum(sight.total, 21)
    return np.asarray(ROWS_BY_KEY[key], np.int64)


class ChartPlayer(Player):
    """Plays a chart, and departs from it at its indices."""

    chart: Chart
    indices: tuple[IndexPlay, ...] = ()
    made_for: Rules | None = None
    """The rules that its plays were worked out for, if its file names them."""
    side_bet_count: SideBetCount | None = None
    follows_the_rules = False
    """Whether its chart was worked out for its table. A printed one is known by its cells."""

    @functools.cached_property
    def charts(self) -> Chart:
        """One for each of ALL_COUNTS."""
        return charts_by_count(self.chart, self.indices)

    @functools.cached_property
    def _plays_only(self) -> Records[Strategy]:
        return self._strategy_with(0, 0, self.side_count, self.settings)

    @property
    def one_chart(self) -> Records[Strategy] | None:  # type: ignore[override]
        return None if self.indices else self._plays_only

    def with_plays(self, chart: Chart, indices: Iterable[IndexPlay]) -> Self:
        player = self.changed(chart=chart, indices=tuple(indices))
        for stale in vars(player).keys() & {"charts", "_plays_only"}:
            delattr(player, stale)
        return player

    def as_allowed(self) -> Self:
        """Without the plays and indices that its table never allows."""
        allowed = allowed_bits(self.settings.rules)

        def can_apply(play: IndexPlay) -> bool:
            hand, upcard, bit = choice_of(play)
            return bool(allowed[HANDS.get(hand, 0), upcard] & bit)

        return self.with_plays(self.chart & allowed, filter(can_apply, self.indices))

    def makes_a_counter(self, parts: Parts) -> bool:
        has_the_side_count = self.side_count in (None, parts.bettor.side_count)
        return parts.bettor.is_a_lookup and parts.count_alike and has_the_side_count

    def strategy(self, parts: Parts) -> Records[Strategy] | None:
        bettor, settings = parts.at_the_table.bettor, parts.settings
        if parts.keeps_tally or not self.makes_a_counter(parts):
            return None
        bets = settings.smallest_bet if bettor.ramp is None else bettor.ramp.bets_by_count(settings)
        hands = np.where(bets, bettor.given_ramp.hands_by_count(settings), stand_ins(settings))
        return self._strategy_with(bets, bettor.most_hands - hands, bettor.side_count, settings)

    def _strategy_with(
        self, bets: ArrayLike, spots_out: ArrayLike, side: SideCount | None, settings: Settings
    ) -> Records[Strategy]:
        own = self.side_count
        weights = {play: own.weight_for(play) for play in self.indices} if own else {}
        by_cell = by_cell_and_bit(self.chart, weights).astype(np.int8)
        strategy = new_strategy(self.charts, bets, spots_out)
        if self.side_bet_count:
            self.side_bet_count.add_to(strategy)
        return counting_on_the_side(strategy, side, settings, by_cell)

    def makes_side_bet(self, sight: Sight) -> Flags:
        if self.side_bet_count is None:
            return super().makes_side_bet(sight)
        return self.side_bet_count.says_to_bet(sight, self.settings)

    def seated(self, settings: Settings) -> Self:
        """A side bet's count is of no use for any other bet. At other odds, it is kept."""
        player, own = super().seated(settings), self.settings.rules
        if own.deck != settings.rules.deck and (self.indices or self.side_count):
            self.refuse_the_deck(settings)
        if self.side_bet_count is None or own.side_bet == settings.rules.side_bet:
            return player
        its_bet = own.offered and own.offered.name
        notice(f"{self.name}'s second count is for {its_bet}, and is left out here")
        return player.changed(side_bet_count=None)

    def play(self, sight: Sight, legal: Flags) -> Integers:
        if not self.indices:
            return self.play_at(sight, legal, 0)
        side = self.side_count
        counts = counts_in(sight, self.settings, side.values) if side else _NO_COUNTS
        return self._look_up(sight, legal, count_indexes(sight, self.settings), counts)

    def play_at(self, sight: Sight, legal: Flags, count: int) -> Integers:
        """`play`, as if these hands were met at this floored count, with no side surplus."""
        index = min(max(count - LOWEST_COUNT, 0), COUNTS - 1)
        return self._look_up(sight, legal, np.full(len(legal), index), _NO_COUNTS)

    def _look_up(
        self, sight: Sight, legal: Flags, count_indexes: Integers, counts: Floats
    ) -> Integers:
        total, upcard = sight.total, sight.upcard
        if min(total.min(), upcard.min()) < 0 or total.max() > BUST_TOTAL or upcard.max() > TEN:
            raise ValueError("this is not an observation of a hand; is it scaled or normalised?")
        hand = kinds_of(sight), np.minimum(total, 21), sight.soft, sight.pair
        short = self.settings.rules.charlie - sight.cards
        situations = count_indexes, *hand, upcard, legal @ ACTION_BITS, short
        actions = np.zeros(len(legal), np.int64)
        look_up(self._plays_only, np.column_stack(situations), counts, actions)
        return actions

    def beside_a_ramp(self, settings: Settings) -> Self:
        """It shares the ramp's view, if that holds what it needs."""
        is_enough = self.fits(settings.observation) and counts_alike(self.settings, settings)
        return self.changed(settings=settings) if is_enough else super().beside_a_ramp(settings)

    def misgiving(self, settings: Settings) -> str | None:
        own = self.settings.rules
        usual, needed = basic_strategy(own), basic_strategy(settings.rules)
        follows_the_rules = self.follows_the_rules or np.array_equal(self.chart, usual)
        are_alike = np.array_equal(usual, needed) and unusual_rules(own) == unusual_rules(
            settings.rules
        )
        if are_alike or not follows_the_rules:
            return None
        return (
            f"{self.name} keeps its chart for {rules_in_words(own)}; load it with these rules "
            "to get theirs"
        )


def basic_chart_for(rules: Rules) -> Chart:
    """The printed one; or, for Free Bet, Spanish 21 and games like them, the solver's."""
    if not rules.is_a_variant:
        return basic_strategy(rules)
    from blackjack_agents.solver.strategy import solved_chart

    return solved_chart(rules)


class StandIn(ChartPlayer):
    """Basic strategy for whatever table it sits at, in the place of a missing player."""

    stands_in = True

    @functools.cached_property
    def chart(self) -> Chart:  # type: ignore[override]
        return basic_chart_for(self.settings.rules)

    def misgiving(self, settings: Settings) -> None:
        return None


def chart_agent(
    name: str,
    settings: Settings,
    chart: Chart,
    indices: Iterable[IndexPlay] = (),
    side_count: SideCount | None = None,
    made_for: Rules | None = None,
    side_bet_count: SideBetCount | None = None,
) -> Assembled:
    """It bets the minimum, and asks to see no more than its plays need."""
    if side_count and not settings.count_system.balanced:
        raise ValueError(f"a side count needs a balanced main count, which {name}'s is not")
    indices = tuple(indices)
    # It reads the shares only to work out a second count.
    observation = "composition" if side_count or side_bet_count else "count" if indices else "basic"
    player = ChartPlayer(name, settings.changed(observation=observation))
    plays = {"chart": chart, "indices": indices, "side_count": side_count, "made_for": made_for}
    return flat_bettor(player.changed(**plays, side_bet_count=side_bet_count))


def chart_of(agent: Agent) -> ChartPlayer | None:
    """Its player, if that is a chart and its bets follow the same count."""
    player = agent.parts.player
    return (
        player if isinstance(player, ChartPlayer) and player.makes_a_counter(agent.parts) else None
    )


def counter_s_chart(agent: Agent) -> ChartPlayer:
    """As `chart_of`, but an agent with no chart is refused."""
    if (chart := chart_of(agent)) is None:
        raise ValueError(
            f"{agent.name} is more than a chart, indices and a ramp, so it has no indices to "
            "choose, and no card or files; see chart --out, and blackjack-rl invent"
        )
    return chart


class DecidingIndices:
    """Finds which of a counter's indices decides between two plays."""

    def __init__(self, counter: ChartPlayer) -> None:
        numbers = {play: number for number, play in enumerate(counter.indices, start=1)}
        self._numbers = by_cell_and_bit(counter.chart, numbers)

    def between(self, sight: Sight, one: Integers | int, other: Integers | int) -> Integers:
        """For each hand, the index's place among the counter's from 1, or 0 if none decides."""
        # Declining has the highest number of all, and is the milder side of an offer.
        is_offer = sight.legal[:, Action.DECLINE]
        bolder = np.where(is_offer, np.minimum(one, other), np.maximum(one, other))
        is_early_surrender = is_offer & (bolder == Action.SURRENDER)
        bits = np.where(is_early_surrender, CELL_BITS - 1, bolder)
        return self._numbers[chart_rows(sight), sight.upcard, bits]


def with_basic_strategy(bettor: Bettor) -> Assembled:
    """The agent that bets as this bettor does, and plays basic strategy."""
    return Assembled(bettor.name, Parts(StandIn.beside(bettor), bettor))

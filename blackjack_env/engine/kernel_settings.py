"""Settings, translated into the record that the kernel reads."""

import math

import numpy as np
from numpy.typing import ArrayLike

from blackjack_env.engine.luck_tables import luck_tables
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import Chart, completed
from blackjack_env.game.paytable import paytable
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.game.side_bets.hands import DEALER
from blackjack_env.game.side_bets.states import states_of
from blackjack_env.kernel.codes import CARD_VALUES, DECK, NO_CHARLIE, TEN, Episode, Job, Rounding
from blackjack_env.kernel.record_types import Records, allocate
from blackjack_env.kernel.state import MAX_CARDS, VALUES, Counting, Game, Paytable, Strategy
from blackjack_env.observation.features import FEATURES
from blackjack_env.observation.layout import Layout


def new_game(
    settings: Settings, job: Job, layout: Layout, strategy: Records[Strategy] | None = None
) -> Records[Game]:
    """An array of one `Game`. The default `strategy` is basic."""
    games = allocate(Game)
    write_game(games, settings, job, layout)
    if strategy is not None:
        games["strategy"] = strategy
    return games


def write_game(games: Records[Game], settings: Settings, job: Job, layout: Layout) -> None:
    """Fill in a blank array of one `Game`, with basic strategy."""
    game = games[0]
    _write_rules(game, settings.rules)
    game.agent, game.spots = settings.rules.other_players, settings.hands
    game.seats = game.agent + game.spots

    system = settings.count_system
    game.tags[:] = system.card_tags()
    game.initial_count = system.initial_count(settings.rules.decks)
    game.balanced = system.balanced
    game.rounding = Rounding[settings.true_count.upper()]
    game.deck_resolution = settings.deck_resolution

    game.job = job
    _write_layout(games, layout)
    game.episode = Episode[settings.episode.upper()]
    game.bankroll = settings.bankroll or math.inf
    game.max_rounds = settings.max_rounds or 0
    game.goal, game.rewards_goal = settings.goal or math.inf, settings.reward == "goal"
    game.risk_aversion = settings.risk_aversion
    game.smallest_bet = 1 if job == Job.PLAY else settings.smallest_bet
    game.bets[: len(settings.bets)] = settings.bets

    game.luck_removed, game.measures_luck = settings.luck_removed, settings.luck_removed > 0
    game.pays_prospects = settings.reward == "luck-adjusted"
    if game.measures_luck:
        games["values"] = luck_tables(settings.rules.main_game)
    if job == Job.BET:
        game.strategy.charts[:] = game.basic


def new_strategy(
    charts: Chart | int, bets: ArrayLike, spots_out: ArrayLike = 0
) -> Records[Strategy]:
    """An array of one `Strategy`, from a chart and a bet for each count."""
    strategy = allocate(Strategy)
    strategy["charts"], strategy["bets"], strategy["spots_out"] = charts, bets, spots_out
    return strategy


def new_counting(settings: Settings, side_values: tuple[int, ...]) -> Records[Counting]:
    """An array of one `Counting`, with a side count of the cards of these values."""
    countings = allocate(Counting)
    counting = countings[0]
    counting.rounding = Rounding[settings.true_count.upper()]
    counting.deck_resolution = settings.deck_resolution
    deck = settings.rules.one_deck
    counting.deck_size = deck.size
    counting.side_tags[list(side_values)] = 1
    counting.side_per_deck = int(deck.cards @ np.isin(CARD_VALUES, side_values))
    return countings


def add_side_count(
    strategy: Records[Strategy], counting: Records[Counting], bet_weight: int, weights: ArrayLike
) -> None:
    """`weights` are by a chart's row, the upcard, and the place of a bit in the cell."""
    strategy["has_side_count"], strategy["counting"] = True, counting
    strategy["bet_weight"], strategy["side_weights"] = bet_weight, weights
    has_a_weight = strategy["side_weights"] != 0
    strategy["side_bits"] = np.packbits(has_a_weight, axis=-1, bitorder="little")[..., 0]


def _write_layout(games: Records[Game], layout: Layout) -> None:
    slots = games["slots"]
    for feature, slot in layout.slots.items():
        columns, origin = slot.size, slot.at - FEATURES[feature].first
        slots[feature] = columns, origin, slot.scale
    game = games[0]
    game.lowest[: layout.width], game.highest[: layout.width] = layout.bounds
    game.rule_values[: len(layout.rule_values)] = layout.rule_values
    if shown := layout.slots.get("shown"):
        game.most_shown = float(np.max(shown.high))


def _write_paytable(record: Paytable, rules: Rules) -> None:
    table = paytable(rules.main_game)
    record.has_bonuses = rules.bonuses != "none"
    record.pays[:], record.needs_the_dealer[:] = table.pays, table.needs_the_dealer
    record.twenty_ones[:], record.bonus_draws[:] = table.twenty_ones, table.bonus_draws


def _write_rules(game: Game, rules: Rules) -> None:
    deck = rules.one_deck
    game.decks, game.deck_size, game.deck[:] = rules.decks, deck.size, deck.cards
    game.in_a_deck[1 : TEN + 1] = deck.by_value
    game.new_cards[:] = np.resize(np.repeat(np.arange(DECK), deck.cards), MAX_CARDS)
    game.cut = rules.cut_card
    game.burn_cards = rules.burn_cards
    game.hit_soft_17 = rules.hit_soft_17
    game.needs_black_jack = rules.natural == "black-jack"
    for soft in (False, True):
        game.doubles[int(soft)] = [rules.may_double(total, soft) for total in range(32)]
        game.free_doubles[int(soft)] = [rules.doubles_free(total, soft) for total in range(32)]
    game.doubles_split[:] = [rules.may_double_split(value) for value in range(VALUES)]
    game.free_splits[:] = [rules.splits_free(value) for value in range(VALUES)]
    game.is_a_variant, game.rescue = rules.is_a_variant, rules.rescue
    _write_paytable(game.paytable, rules)
    game.max_hands = rules.max_hands
    game.resplit_aces = rules.resplit_aces
    game.hit_split_aces = rules.hit_split_aces
    game.surrender = rules.surrender != "none"
    game.early_surrender[:] = [rules.may_surrender_early(upcard) for upcard in range(VALUES)]
    game.peek = rules.hole_card == "peek"
    game.original_bets = rules.hole_card == "original-bets"
    game.charlie = rules.charlie or NO_CHARLIE
    game.double_any_cards = rules.double_any_cards
    game.show_hole_card = rules.show_hole_card
    game.insurance = rules.insurance
    game.basic[:] = completed(basic_strategy(rules))
    if bet := rules.offered:
        game.has_side_bet, game.dealer_plays_out = True, bet.cards == DEALER
        side, states = game.side_bet, states_of(bet, rules.hit_soft_17, deck)
        side.stake, side.sees_the_player = rules.side_stake, bet.cards != DEALER
        side.first, side.settled = states.first, states.settled
        side.after[: len(states.after)] = states.after
        side.worths[: len(states.after)] = states.worths

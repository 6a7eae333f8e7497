"""Settings, translated into the record that the kernel reads."""

import math
from typing import cast

from numpy.typing import ArrayLike

from blackjack_env.engine.layouts import observation_space, rescaling
from blackjack_env.engine.luck_values import luck_values
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import Chart
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import NO_CHARLIE, Episode, Job, ObservationKind, Rounding
from blackjack_env.kernel.features import V1_EXTENT
from blackjack_env.kernel.records import Records, allocate
from blackjack_env.kernel.state import VALUES, Game, Strategy


def new_game(
    settings: Settings, job: Job, version: int, strategy: Records[Strategy] | None = None
) -> Records[Game]:
    """An array of one `Game`. The default `strategy` is basic."""
    games = allocate(Game)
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
    game.observation = ObservationKind[settings.observation.upper()]
    _write_version(game, settings, version)
    game.episode = Episode[settings.episode.upper()]
    game.bankroll = settings.bankroll or math.inf
    game.max_rounds = settings.max_rounds or 0
    game.risk_aversion = settings.risk_aversion
    game.smallest_bet = 1 if job == Job.PLAY else settings.smallest_bet
    game.bets[: len(settings.bets)] = settings.bets

    game.measures_luck = settings.reward == "luck-adjusted"
    if game.measures_luck:
        games["values"] = luck_values(settings.rules)
    if strategy is not None:
        games["strategy"] = strategy
    elif job == Job.BET:
        game.strategy.charts[:] = game.basic
    return games


def new_strategy(charts: Chart, bets: ArrayLike, spots_out: ArrayLike = 0) -> Records[Strategy]:
    """An array of one `Strategy`, from a chart and a bet for each count."""
    strategy = allocate(Strategy)
    strategy["charts"], strategy["bets"], strategy["spots_out"] = charts, bets, spots_out
    return strategy


def _write_version(game: Game, settings: Settings, version: int) -> None:
    game.version, game.most_shown = version, cast(float, V1_EXTENT.shown) if version else math.inf
    game.rescale[:], game.lowest[:], game.highest[:] = 1, -math.inf, math.inf
    if version:
        factors, space = rescaling(settings, settings.observation), observation_space(settings, 1)
        game.round_features, game.rescale[: len(factors)] = len(factors), factors
        game.lowest[: len(space.low)], game.highest[: len(space.high)] = space.low, space.high
        shown = _rule_features(settings.rules) if settings.observe_rules else []
        game.rule_columns, game.rule_features[: len(shown)] = len(shown), shown


def _rule_features(rules: Rules) -> list[float]:
    """In the order of the manual's list. Most are from 0 to 1."""
    return [
        *(rules.decks / 8, rules.penetration, rules.burn_cards / 52, rules.hit_soft_17),
        *(rules.blackjack_pays - 1, rules.natural != "any"),
        ("none", "10-11", "9-11", "any").index(rules.double_on) / 3,
        *(rules.double_after_split, (rules.max_hands - 1) / 3),
        *(rules.resplit_aces, rules.hit_split_aces),
        ("none", "late", "early-ten", "early").index(rules.surrender) / 3,
        *(rules.hole_card != "peek", rules.hole_card == "original-bets", rules.show_hole_card),
        *(rules.insurance, rules.other_players / 6),
        rules.charlie and (8 - rules.charlie) / 3,
        *(rules.dealer_22_pushes, rules.double_any_cards),
    ]


def _write_rules(game: Game, rules: Rules) -> None:
    game.decks = rules.decks
    game.cut = round(rules.penetration * rules.cards)
    game.burn_cards = rules.burn_cards
    game.hit_soft_17 = rules.hit_soft_17
    game.blackjack_pays = rules.blackjack_pays
    game.needs_black_jack = rules.natural == "black-jack"
    game.doubles[:] = [
        [rules.may_double(total, soft) for total in range(32)] for soft in (False, True)
    ]
    game.double_after_split = rules.double_after_split
    game.max_hands = rules.max_hands
    game.resplit_aces = rules.resplit_aces
    game.hit_split_aces = rules.hit_split_aces
    game.surrender = rules.surrender != "none"
    game.early_surrender[:] = [rules.may_surrender_early(upcard) for upcard in range(VALUES)]
    game.peek = rules.hole_card == "peek"
    game.original_bets = rules.hole_card == "original-bets"
    game.charlie = rules.charlie or NO_CHARLIE
    game.dealer_22_pushes = rules.dealer_22_pushes
    game.double_any_cards = rules.double_any_cards
    game.show_hole_card = rules.show_hole_card
    game.insurance = rules.insurance
    game.basic[:] = basic_strategy(rules)

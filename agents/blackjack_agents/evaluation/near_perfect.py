"""A table of hands that the solver fills in. It plays fast, and nearly as perfection does."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.cache import cached
from blackjack_agents.players.learned.hand_table import (
    CELL,
    KINDS_OF_SQUARES,
    ROUND_ROW,
    new_squares,
)
from blackjack_agents.players.learned.measures import LAST, MEASURES, ROOT_SHARES
from blackjack_agents.players.learned.rows import by_cell_and_play, new_rows
from blackjack_agents.players.learned.table_agent import LEVELS, HandTable, levels_of, table_agent
from blackjack_agents.simulation.blocks import BLOCK
from blackjack_agents.solver.strategy import FEWEST_CARDS_LEFT, TYPICAL_DEPTH, effects_of_removal
from blackjack_env.batches.tables import Tables
from blackjack_env.game.chart import SPECIAL, UPCARDS, special_hands, total_row
from blackjack_env.game.paytable import paytable
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import (
    ACE,
    FIRST_BET,
    MOST_CARDS_TO_CHARLIE,
    Action,
    Job,
    Kind,
)
from blackjack_env.observation.released import V1
from blackjack_env.observation.sight import Sight, encode
from blackjack_env.solver.hands import ONE_CARD, UpcardSolver
from blackjack_env.solver.situations import exact_worth, moments_of_each, openings_of
from blackjack_env.solver.squares import SHARED_DEALER, SPLIT_ONCE
from blackjack_env.support.array_types import Floats

_HANDS = [*((total, False) for total in range(4, 21)), *((total, True) for total in range(12, 22))]
"""Each total, and whether it is soft."""
Choice = dict[str, Any]
"""The features of an observation that set one of a hand's decisions apart."""
_LEAST_ODDNESS = 1e-3
"""Gives even a neutral shoe some chance to be solved."""


def near_perfect(table: Settings, shoes: int, seed: int, solved_one: Callable[[], None]) -> Agent:
    """Its bets are fitted to so many `shoes`, each solved exactly."""
    settings = Settings(rules=table.rules, bets=table.bets, observation="composition")
    rules = settings.rules
    blank = HandTable(settings, new_rows(rules), False, levels_of(LEVELS), new_squares(rules))
    _write_plays(blank)
    values = _write_round(blank, shoes, seed, solved_one)
    return table_agent("near-perfect", dataclasses.replace(blank, levels=levels_of(values)), False)


def _write_plays(table: HandTable) -> None:
    """Each play's line is the tangent to its exact value, at a typical shoe."""
    rules, sight = table.settings.rules, _every_decision(table.settings)
    cards = max(rules.cards * (1 - TYPICAL_DEPTH * rules.penetration), FEWEST_CARDS_LEFT)
    shoes = cards * rules.one_deck.shares + ONE_CARD  # the first is the typical one
    moments = np.array(
        cached("plays", rules, lambda: [_solved(rules, sight, one) for one in shoes])
    )
    # A pair that is usually better not resplit, such as tens, is split only for a slim gain.
    only_once = moments[0, :, SPLIT_ONCE, 0] > moments[0, :, Action.SPLIT, 0]
    moments[:, only_once, Action.SPLIT] = moments[:, only_once, SPLIT_ONCE]
    moments = moments[:, :, :FIRST_BET]

    # Insurance has one cell for all hands, so each value is taken against that of declining.
    values = moments[..., 0] - moments[:, :, [Action.DECLINE], 0]
    deck = rules.one_deck
    z = (shoes / shoes.sum(axis=1, keepdims=True) - deck.shares) / ROOT_SHARES[deck.number]
    slopes = np.linalg.lstsq(z, (values - values[0]).reshape(len(shoes), -1), rcond=1e-9)[0]
    found, plays = table.situations(sight), by_cell_and_play(table.rows)
    keys = found["key"]
    plays["level"][keys[:, CELL]] = values[0]
    plays["slopes"][keys[:, CELL]] = slopes.T.reshape(-1, FIRST_BET, MEASURES)
    [(_, of_a_round)] = openings_of(rules, shoes[0]).played_for(np.zeros(1))
    table.squares[found["place"]] = moments[0, ..., 1] / of_a_round
    _, before_a_split, after_a_split = KINDS_OF_SQUARES
    table.squares[after_a_split] = table.squares[before_a_split]
    table.squares[after_a_split, [Action.DOUBLE, Action.SPLIT]] += 2 * SHARED_DEALER / of_a_round


def _solved(rules: Rules, sight: Sight, shoe: Floats) -> object:
    """By decision and action, as lists: the mean and the mean square, with these cards unseen."""
    moments, unseen = (
        np.zeros((len(sight.rows), SPLIT_ONCE + 1, 2)),
        np.tile(shoe, (len(sight.rows), 1)),
    )
    for decision, legal in enumerate(moments_of_each(rules, sight, sight.legal, unseen)):
        moments[decision, list(legal)] = list(legal.values())
    return moments.tolist()


def _every_decision(settings: Settings) -> Sight:
    """One for each cell of a table of hands, with all the plays that the cell can allow."""
    rules, found = settings.rules, []
    near_a_charlie = range(max(rules.charlie - MOST_CARDS_TO_CHARLIE, 3), rules.charlie)
    for (total, soft), upcard in itertools.product(_HANDS, UPCARDS):
        is_pair = total == 12 if soft else total % 2 == 0
        offers = [[Action.INSURE, Action.DECLINE]] * (rules.insurance and upcard == ACE)
        choices: list[Choice] = []
        if total < 21:
            offers += [[Action.SURRENDER, Action.DECLINE]] * rules.may_surrender_early(upcard)
            opening = UpcardSolver(rules, upcard).opening_plays(total - 10 * soft, soft, is_pair)
            later = _later_plays(rules, opening)
            choices = [{"legal": opening}, *({"legal": later, "cards": n} for n in near_a_charlie)]
            choices += _special_choices(rules, total, soft, opening)
        for choice in [*choices, *({"legal": offer} for offer in offers)]:
            hand = {"total": total, "soft": soft, "pair": is_pair, "upcard": upcard, "cards": 2}
            found.append(hand | choice | {"legal": np.isin(range(FIRST_BET), choice["legal"])})
    names = dict.fromkeys(name for one in found for name in one)
    features = {name: np.array([one.get(name, 0) for one in found]) for name in names}
    return encode(V1.layout(settings), len(found), **features)


def _special_choices(
    rules: Rules, total: int, soft: bool, opening: list[Action]
) -> Iterator[Choice]:
    """One for each special row that this total has."""
    for kind, plain in map(SPECIAL.__getitem__, special_hands(rules).values()):
        if kind == Kind.DOUBLED and plain == max(total, 12):
            yield {"legal": [Action.STAND, Action.SURRENDER], "cards": 3, "doubled": True}
        elif kind == Kind.DOUBLED or plain != total_row(total, soft):
            continue
        elif kind == Kind.FREE:
            yield {"legal": [play for play in opening if play != Action.SURRENDER], "free": 1}
        elif kind == Kind.FOR_A_BONUS:
            low = max(
                low for low, high in np.argwhere(paytable(rules).bonus_draws) if low + high == total
            )
            legal = [play for play in opening if play != Action.SPLIT or 2 * low == total]
            yield {"legal": legal, "bonus_draw": True, "low_card": low}
        else:
            yield {"legal": _later_plays(rules, opening), "cards": kind.cards}


def _later_plays(rules: Rules, opening: list[Action]) -> list[Action]:
    boldest = Action.DOUBLE if rules.double_any_cards else Action.HIT
    return [play for play in opening if play <= boldest]


def _write_round(
    table: HandTable, solved: int, seed: int, solved_one: Callable[[], None]
) -> Floats:
    """Fit the round's row to some exact values. Returns its value at many shoes.

    The effects of removal give a linear guess. Perfect play gains more than that as the shoe
    departs further from neutral, which chi-square = z . z measures.
    """
    settings, shoes = table.settings, np.zeros((BLOCK, MEASURES), np.int16)
    tables = Tables(Settings(rules=settings.rules), 1, Job.BET)
    tables.seed(seed)
    tables.simulate(BLOCK, shoes)
    left = shoes.sum(axis=1)
    seen = {"depth": 1 - left / settings.rules.cards, "shares": shoes / left[:, None]}
    views = table.situations(encode(V1.layout(settings), BLOCK, betting=1, **seen))["shoe"]
    z, roots = views["measures"], ROOT_SHARES[settings.rules.one_deck.number]
    linear = np.array(effects_of_removal(settings.rules)) * roots
    tens = np.eye(MEASURES)[LAST]
    forms = np.array([np.outer(linear, linear), np.eye(MEASURES), np.outer(tens, tens)])
    curves = np.einsum("si,fij,sj->sf", z, forms, z, optimize=True)
    features = np.column_stack([np.ones(BLOCK), views["thinness"], z @ linear, curves])

    # Shoes far from neutral pin the curves down, and carry the large bets, so they are favoured.
    oddness = np.linalg.norm(z, axis=1) + _LEAST_ODDNESS
    chosen = np.random.default_rng(seed).choice(BLOCK, solved, p=oddness / oddness.sum())

    def solve() -> list[float]:
        worths = []
        for shoe in shoes[chosen]:
            worths.append(exact_worth(settings.rules, shoe.astype(float)))
            solved_one()
        return worths

    worths = cached("rounds", (settings.rules, solved, seed), solve)
    weights = np.linalg.lstsq(features[chosen], worths)[0]
    row = table.rows[ROUND_ROW]
    row.level, row.by_thinness, row.slopes[:] = weights[0], weights[1], weights[2] * linear
    row.curves[:] = np.tensordot(weights[3:], forms, 1)[::-1]
    return np.asarray(features @ weights)

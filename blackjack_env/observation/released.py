"""The released versions of the environments, as data. Nothing here may change: add a version.

Scales bring typical values near one, for neural networks. Most are powers of two, so that reading
a value back is exact.
"""

import functools
import itertools
import math

import numpy as np

from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import OBSERVATIONS, Settings
from blackjack_env.kernel.codes import DECK, FULL_SHARES
from blackjack_env.observation.features import Contents
from blackjack_env.observation.layout import Layout, Slot, Version


def _top_bet(settings: Settings) -> float:
    """The play environment bets 1, whatever the table's bets."""
    return max(settings.bets[-1], 1)


def _flags(feature: str, size: int = 1) -> Slot:
    return Slot(feature, size, scale=1, low=0, high=1)


_CHOICE_AND_HAND = (
    _flags("legal", 7),
    _flags("betting"),
    _flags("can_sit_out"),
    _flags("total", 19),
    _flags("upcard", 10),
    _flags("soft"),
    _flags("pair"),
    _flags("blackjack"),
    Slot("cards", 1, scale=1 / 4, low=0, high=22),
    Slot("splits", 1, scale=1 / 2, low=0, high=3),
)


def _v1_slots(settings: Settings) -> tuple[Slot, ...]:
    """Once scaled, the bounds are the same at every table, and within ten of zero."""
    top_bet = _top_bet(settings)
    return (
        *_CHOICE_AND_HAND,
        Slot("bet", 1, scale=1 / top_bet, low=0, high=top_bet),
        Slot("depth", 1, scale=1, low=-1, high=1),
        Slot("running_count", 1, scale=1 / 16, low=-160, high=160),
        Slot("true_count", 1, scale=1 / 4, low=-40, high=40),
        Slot("shares", 10, scale=8, low=-1, high=1),
        Slot("shown", 10, scale=1 / 2, low=0, high=20),
        _flags("insured"),
        Slot("staked", 1, scale=1 / 8, low=0, high=8.5),
        Slot("result", 1, scale=1 / 8, low=-12, high=12),
        Slot("other_totals", 3, scale=1 / 32, low=0, high=22),
        Slot("other_stakes", 3, scale=1 / 2, low=0, high=2),
        _flags("other_bust", 3),
        _flags("other_waiting", 3),
        Slot("rules", 20, scale=1, low=0, high=9),
        Slot("bankroll", 1, scale=1, low=-1e-6, high=10),
        Slot("free", 1, scale=1 / 2, low=0, high=2),
        _flags("next_is_free", 2),
        Slot("other_free", 3, scale=1 / 2, low=0, high=2),
        _flags("doubled"),
        _flags("bonus_draw"),
        _flags("low_card", 10),
        _flags("suit", 4),
        _flags("side_bet", 5),
        Slot("card_shares", DECK, scale=8, low=-1, high=1),
        Slot("cards_shown", DECK, scale=1, low=0, high=10),
    )


def _v1_rule_values(rules: Rules) -> dict[str, tuple[float, ...]]:
    """Each is scaled to run from about 0 to 1."""
    return {
        "decks": (rules.decks / 8,),
        "penetration": (rules.penetration,),
        "burn_cards": (rules.burn_cards / 52,),
        "hit_soft_17": (rules.hit_soft_17,),
        "blackjack_pays": (rules.blackjack_pays - 1,),
        "natural": (rules.natural != "any",),
        "double_on": (("none", "10-11", "9-11", "any").index(rules.double_on) / 3,),
        "double_after_split": (rules.double_after_split,),
        "max_hands": ((rules.max_hands - 1) / 3,),
        "resplit_aces": (rules.resplit_aces,),
        "hit_split_aces": (rules.hit_split_aces,),
        "surrender": (("none", "late", "early-ten", "early").index(rules.surrender) / 3,),
        "hole_card": (rules.hole_card != "peek", rules.hole_card == "original-bets"),
        "show_hole_card": (rules.show_hole_card,),
        "insurance": (rules.insurance,),
        "other_players": (rules.other_players / 6,),
        "charlie": ((8 - rules.charlie) / 3 if rules.charlie else 0,),
        "dealer_22_pushes": (rules.dealer_22_pushes,),
        "double_any_cards": (rules.double_any_cards,),
    }


def _v0_slots(settings: Settings) -> tuple[Slot, ...]:
    """The bounds are beyond anything that this table can bring about, so nothing is clipped."""
    top_bet, system = _top_bet(settings), settings.count_system
    decks = settings.rules.decks + 2  # a shoe that runs dry can gain two
    most_count = 2 * (decks * float(np.abs(system.card_tags()).sum()) + abs(system.pivot) + 1)
    most_shown = tuple((2 * decks * DECK * FULL_SHARES).tolist())
    most_won_in_a_round = (8 + settings.rules.blackjack_pays) * top_bet  # four doubled hands
    most_won = (settings.max_rounds or math.inf) * most_won_in_a_round
    return (
        *_CHOICE_AND_HAND,
        Slot("bet", 1, scale=1 / 8, low=0, high=top_bet),
        Slot("depth", 1, scale=1, low=-1, high=1),
        Slot("running_count", 1, scale=1 / 16, low=-most_count, high=most_count),
        Slot("true_count", 1, scale=1 / 4, low=-most_count * DECK, high=most_count * DECK),
        Slot("shares", 10, scale=32, low=-1, high=1),
        Slot("shown", 10, scale=1 / 2, low=0, high=most_shown),
        Slot("bankroll", 1, scale=1, low=-1e-6, high=1 + most_won / (settings.bankroll or 1)),
    )


def _no_rule_values(rules: Rules) -> dict[str, tuple[float, ...]]:
    return {}


EVALUATION_FIRST_SHOE = 0
"""Where an evaluation starts in a seed's sequence of shoes."""

V0 = Version(0, _v0_slots, _no_rule_values, "round", first_shoe=EVALUATION_FIRST_SHOE)
# -v1's shoes start beyond any that an evaluation reaches, and before those that fit ramps.
V1 = Version(1, _v1_slots, _v1_rule_values, "shoe", first_shoe=2**61)

VERSIONS = {version.number: version for version in (V0, V1)}

NO_TABLE = Settings(bets=(1,))
"""For rows whose table is not known. -v1's `bet` then reads as a share of the largest."""


def layout_of_width(width: int, settings: Settings = NO_TABLE) -> Layout | None:
    """The layout of -v0 or -v1 that is so wide, if one is. Use it only for a user's bare rows."""
    by_width = _by_width(Contents.of(settings).of_the_game)
    if width not in by_width:
        return None
    version, contents = by_width[width]
    return version.layout(settings, contents)


@functools.cache
def _by_width(of_the_game: Contents) -> dict[int, tuple[Version, Contents]]:
    """The layouts of these two versions all differ in width. A later one's need not."""
    found: dict[int, tuple[Version, Contents]] = {}
    either = (False, True)
    for version, kind, *flags in itertools.product((V0, V1), OBSERVATIONS, either, either):
        contents = Contents(kind, *flags)
        found.setdefault(version.layout(NO_TABLE, contents).width, (version, contents))
    for kind, on_a_trip in itertools.product(OBSERVATIONS * any(of_the_game), either):
        contents = of_the_game._replace(kind=kind, on_a_trip=on_a_trip)
        found[V1.layout(NO_TABLE, contents).width] = V1, contents
    return found

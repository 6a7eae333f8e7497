"""Basic strategy by hand total, after Michael Shackleford's Wizard of Odds charts.

One chart is written out, and each rule lists the cells that it changes. Columns are the upcards
2 to 10, then the ace, and a dot leaves a cell as it was. The codes are those of `chart.CODES`.
H17 means that the dealer hits soft 17, and DAS that split hands may double.

Basic strategy lives with the environment because other players at the table use it.
"""

import csv
import functools
import itertools
from pathlib import Path

from blackjack_env.game.chart import (
    ALL_HANDS,
    UPCARDS,
    Chart,
    cell_of,
    cells,
    empty_chart,
    hard,
    pair,
    unsplit,
)
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import ACE, DOUBLE, SPLIT, SURRENDER_EARLY, TEN

VARIANTS = Path(__file__).with_name("charts")

SHOE_GAME = """
hard 4-8    H  H  H  H  H  H  H  H  H  H
hard 9      H  Dh Dh Dh Dh H  H  H  H  H
hard 10     Dh Dh Dh Dh Dh Dh Dh Dh H  H
hard 11     Dh Dh Dh Dh Dh Dh Dh Dh Dh H
hard 12     H  H  S  S  S  H  H  H  H  H
hard 13-14  S  S  S  S  S  H  H  H  H  H
hard 15     S  S  S  S  S  H  H  H  Rh H
hard 16     S  S  S  S  S  H  H  Rh Rh Rh
hard 17-21  S  S  S  S  S  S  S  S  S  S
soft 12     H  H  H  H  H  H  H  H  H  H
soft 13-14  H  H  H  Dh Dh H  H  H  H  H
soft 15-16  H  H  Dh Dh Dh H  H  H  H  H
soft 17     H  Dh Dh Dh Dh H  H  H  H  H
soft 18     S  Ds Ds Ds Ds S  S  H  H  H
soft 19-21  S  S  S  S  S  S  S  S  S  S
"""
SHOE_GAME_H17 = """
hard 11     .  .  .  .  .  .  .  .  .  Dh
hard 15     .  .  .  .  .  .  .  .  .  Rh
hard 17     .  .  .  .  .  .  .  .  .  Rs
soft 18     Ds .  .  .  .  .  .  .  .  .
soft 19     .  .  .  .  Ds .  .  .  .  .
"""
TWO_DECKS = """
hard 9      Dh .  .  .  .  .  .  .  .  .
hard 11     .  .  .  .  .  .  .  .  .  Dh
hard 16     .  .  .  .  .  .  .  H  .  .
"""
TWO_DECKS_H17 = """
soft 14     .  .  Dh .  .  .  .  .  .  .
"""
ONE_DECK = """
hard 8      .  .  .  Dh Dh .  .  .  .  .
hard 15     .  .  .  .  .  .  .  .  H  .
soft 13-14  .  .  Dh .  .  .  .  .  .  .
soft 17     Dh .  .  .  .  .  .  .  .  .
soft 18     S  .  .  .  .  .  .  .  .  S
soft 19     .  .  .  .  Ds .  .  .  .  .
"""
ONE_DECK_H17 = """
soft 18     .  .  .  .  .  .  .  .  .  H
"""

# A pair with a dot in every chart that applies is played by its total.
PAIRS = """
pair 2-3    .  .  P  P  P  P  .  .  .  .
pair 6      .  P  P  P  P  .  .  .  .  .
pair 7      P  P  P  P  P  P  .  .  .  .
pair 8      P  P  P  P  P  P  P  P  P  P
pair 9      P  P  P  P  P  .  P  P  .  .
pair A      P  P  P  P  P  P  P  P  P  P
"""
PAIRS_DAS = """
pair 2-3    P  P  .  .  .  .  .  .  .  .
pair 4      .  .  .  P  P  .  .  .  .  .
pair 6      P  .  .  .  .  .  .  .  .  .
"""
PAIRS_TWO_DECKS = """
pair 6      P  .  .  .  .  .  .  .  .  .
"""
PAIRS_TWO_DECKS_DAS = """
pair 6      .  .  .  .  .  P  .  .  .  .
pair 7      .  .  .  .  .  .  P  .  .  .
"""
PAIRS_ONE_DECK = """
pair 2      .  P  .  .  .  .  .  .  .  .
pair 7      .  .  .  .  .  .  .  .  Rs .
"""
PAIRS_ONE_DECK_DAS = """
pair 3      .  .  .  .  .  .  P  .  .  .
pair 4      .  .  P  .  .  .  .  .  .  .
"""
PAIRS_ONE_DECK_H17 = """
pair 7      .  .  .  .  .  .  .  .  .  Rh
"""
PAIRS_ONE_DECK_H17_DAS = """
pair 9      .  .  .  .  .  .  .  .  .  P
"""
SURRENDER_EIGHTS = """
pair 8      .  .  .  .  .  .  .  .  .  Rp
"""

EARLY_SURRENDERS = {TEN: (14, 15, 16), ACE: (5, 6, 7, 12, 13, 14, 15, 16, 17)}
"""Hard totals, pairs included, to give up before the dealer checks for blackjack."""


@functools.lru_cache(maxsize=64)
def basic_strategy(rules: Rules) -> Chart:
    """The chart for these rules, read-only. Three decks are played as four."""
    if rules.has_free_stakes or rules.deck == "spanish":
        return _for_a_variant(rules)
    h17 = rules.hit_soft_17
    one_deck = rules.decks == 1
    few_decks = rules.decks <= 2
    das = rules.double_after_split and rules.double_on != "none"
    surrenders_eights = h17 and (not few_decks or (rules.decks == 2 and not das))
    chart = empty_chart()
    _write(
        chart,
        (SHOE_GAME, True),
        (SHOE_GAME_H17, h17),
        (TWO_DECKS, few_decks),
        (TWO_DECKS_H17, few_decks and h17),
        (ONE_DECK, one_deck),
        (ONE_DECK_H17, one_deck and h17),
    )
    for upcard, totals in EARLY_SURRENDERS.items():
        if rules.may_surrender_early(upcard):
            chart[[hard(total) for total in totals], upcard] |= SURRENDER_EARLY
    for value in UPCARDS:
        chart[pair(value)] = chart[unsplit(value)]
    _write(
        chart,
        (PAIRS, True),
        (PAIRS_DAS, das),
        (PAIRS_TWO_DECKS, few_decks),
        (PAIRS_TWO_DECKS_DAS, few_decks and das),
        (PAIRS_ONE_DECK, one_deck),
        (PAIRS_ONE_DECK_DAS, one_deck and das),
        (PAIRS_ONE_DECK_H17, one_deck and h17),
        (PAIRS_ONE_DECK_H17_DAS, one_deck and h17 and das),
        (SURRENDER_EIGHTS, surrenders_eights),
    )
    if rules.hole_card == "none":
        _stake_no_more_against_blackjack(chart)
    chart.flags.writeable = False
    return chart


def _for_a_variant(rules: Rules) -> Chart:
    """The solver's chart for the nearest preset, as `python -m benchmarks.games` writes it."""
    game, chart = "spanish-21" if rules.deck == "spanish" else "free-bet", empty_chart()
    path = VARIANTS / f"{game}-{'h17' if rules.hit_soft_17 else 's17'}.csv"
    for hand, *codes in itertools.islice(csv.reader(path.read_text().splitlines()), 1, None):
        chart[ALL_HANDS[hand], UPCARDS] = [cell_of(code) for code in codes]
    chart.flags.writeable = False
    return chart


def _write(chart: Chart, *layers: tuple[str, bool]) -> None:
    """Write each (text, whether it applies) over the chart in turn, keeping early surrenders."""
    for text, applies in layers:
        if applies:
            for row, upcard, cell in cells(text):
                chart[row, upcard] = cell | (chart[row, upcard] & SURRENDER_EARLY)


def _stake_no_more_against_blackjack(chart: Chart) -> None:
    """Against a ten or an ace never double, and split only aces against a ten."""
    for upcard in (TEN, ACE):
        chart[:, upcard] &= 0xFF ^ DOUBLE  # clears the DOUBLE bit of each byte
        for value in UPCARDS:
            if chart[pair(value), upcard] & SPLIT and (value, upcard) != (ACE, TEN):
                chart[pair(value), upcard] = chart[unsplit(value), upcard]

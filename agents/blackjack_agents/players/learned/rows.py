"""The weights of a table of hands. Every row is a value, in bets, as a function of the shoe:

    value = level + by_thinness * thinness + slopes . z + sum over d of z[-1 - d] * (curves[d] . z)

where z are the shoe's measures. The round has a curve for every measure. A play has one for the
last, which is the tens or the count; it stays at zero unless the table is curved.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from blackjack_agents.players.learned.hand_table import (
    CELL,
    FIRST_PLAY_ROW,
    FREE_OTHER_HANDS,
    LEGAL,
    ROUND_ROW,
    Keys,
    cells_for,
)
from blackjack_agents.players.learned.measures import (
    LAST,
    MEASURES,
    ROOT_SHARES,
    ShoeReader,
    ShoeView,
)
from blackjack_env.game.decks import STANDARD
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import DECK, FIRST_BET
from blackjack_env.kernel.compiler import inline_fastmath
from blackjack_env.kernel.record_types import Records, allocate
from blackjack_env.kernel.vectors import Vector, load, total
from blackjack_env.observation.released import V1
from blackjack_env.support.array_types import Floats

THINNESS_ROW = 0
"""Its value times thinness adds to the round's. Only gradient descent, up to 1.2, learned it.

hand_table.py numbers the other rows.
"""

NOT_ALLOWED = -1e9
WEIGHTS = ("level", "by_thinness", "slopes", "curves")
"""The fields of a row that its value needs. The others are for learning."""


class Row(Protocol):
    visits: float
    bootstraps: float  # 1 once a label has leant on another row, which was still learning
    level: float
    by_thinness: float
    slopes: Annotated[Floats, MEASURES]
    cards: float  # how many fall in a step, on average
    control: Annotated[Floats, MEASURES]  # the regression of a step's error on its score
    curves: Annotated[Floats, MEASURES, MEASURES]


@inline_fastmath
def slopes_at(row: Row, curves: int, shoe: ShoeView) -> Vector:
    """What multiplies z in the row's value at this shoe."""
    slopes = load(row.slopes, 0)
    for curve in range(curves):
        slopes = slopes + shoe.measures[LAST - curve] * load(row.curves[curve], 0)
    return slopes


@inline_fastmath
def value_of(row: Row, curves: int, shoe: ShoeView) -> float:
    by_the_cards = total(slopes_at(row, curves, shoe) * load(shoe.measures, 0))
    return row.level + row.by_thinness * shoe.thinness + by_the_cards


def new_rows(rules: Rules) -> Records[Row]:
    more_cells = math.ceil(FREE_OTHER_HANDS / FIRST_BET) * rules.has_free_stakes
    return allocate(Row, FIRST_PLAY_ROW + (cells_for(rules) + more_cells) * FIRST_BET)


@inline_fastmath
def round_value(rows: Sequence[Row], shoe: ShoeView) -> float:
    thin = shoe.thinness * value_of(rows[THINNESS_ROW], 0, shoe)
    return value_of(rows[ROUND_ROW], MEASURES, shoe) + thin


@inline_fastmath
def write_values(rows: Sequence[Row], key: Keys, shoe: ShoeView, values: Floats) -> None:
    """Write the value of each play, which is NOT_ALLOWED for one that is not legal."""
    first_row, legal = FIRST_PLAY_ROW + key[CELL] * FIRST_BET, key[LEGAL]
    for action in range(FIRST_BET):
        values[action] = NOT_ALLOWED
        if legal >> action & 1:
            values[action] = value_of(rows[first_row + action], 1, shoe)


@inline_fastmath
def best_of(values: Floats) -> int:
    best, best_value = 0, values[0]
    for action in range(1, FIRST_BET):
        if values[action] > best_value:
            best, best_value = action, values[action]
    return best


def rows_from_terms(
    settings: Settings, slope: float, cells: NDArray[Any], quadratic: NDArray[Any]
) -> Records[Row]:
    """From the weights that releases 1.1 and 1.2 stored. Those multiply the terms

        t = (1, slope * (thinness / 4 - 0.45), slope * gain * z)

    where thinness is not centred. A play's value is `cells . t`, and if it is curved, more weights
    multiply `0.3 * t[-1] * t[2:]`. The round's is `t . quadratic t / 100`, with the first row of
    `quadratic` taken ten times over.
    """
    reader, rows = ShoeReader.of(V1.layout(settings), settings), new_rows(settings.rules)
    used, linear = slice(MEASURES - reader.measures, MEASURES), 2 + reader.measures
    shapes = [
        (cells_for(settings.rules), FIRST_BET, linear + more) for more in (0, reader.measures)
    ]
    if cells.shape not in shapes or quadratic.shape != (linear, linear):
        raise ValueError(f"its table does not fit observation={settings.observation!r}")
    of_a_count = np.full(MEASURES, DECK / 4 * reader.tag_deviation / settings.count_system.level)
    gains = 32 * ROOT_SHARES[STANDARD.number] if reader.measures == MEASURES else of_a_count
    gains = slope * math.sqrt(settings.rules.decks / 6) * gains[used]

    terms = np.zeros((linear, 2 + MEASURES))  # each in terms of (1, centred thinness, z)
    terms[0, 0], terms[2:, 2:][:, used] = 1, np.diag(gains)
    if reader.measures:
        terms[1, :2] = slope * (reader.mean_thinness / 4 - 0.45), slope / 4
    weights, plays = cells.reshape(-1, cells.shape[-1]).astype(float), rows[FIRST_PLAY_ROW:]
    lines = weights[:, :linear] @ terms
    plays["level"], plays["by_thinness"], plays["slopes"] = lines[:, 0], lines[:, 1], lines[:, 2:]
    if weights.shape[1] > linear:
        plays["curves"][:, 0, used] = 0.3 * gains[-1] * gains * weights[:, linear:]

    form = terms.T @ (quadratic * np.where(np.arange(linear), 0.01, 0.1)[:, None]) @ terms
    bet, thin, both_ways = rows[ROUND_ROW], rows[THINNESS_ROW], form + form.T
    bet.level, bet.by_thinness, bet.slopes[:] = form[0, 0], both_ways[0, 1], both_ways[0, 2:]
    bet.curves[:] = both_ways[:1:-1, 2:] / 2
    thin.by_thinness, thin.slopes[:] = form[1, 1], both_ways[1, 2:]
    return rows


def by_cell_and_play(rows: Records[Row]) -> NDArray[Any]:
    """A view of the plays' rows."""
    return np.asarray(rows[FIRST_PLAY_ROW:]).reshape(-1, FIRST_BET)

"""A table of hands, in which each play's value is a line in the state of the shoe.

An observation is read as keys, which pick lines from the table, and terms, which describe the shoe.
A value is a line's weights times the terms. Values are in bets.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackjack_env.engine.layouts import Layout
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import features
from blackjack_env.kernel.codes import DECLINE, FIRST_BET, MAX_HANDS, MOST_SHORT, SURRENDER, TEN
from blackjack_env.kernel.compiler import compiler
from blackjack_env.support.arrays import Observations, Singles

Keys = NDArray[np.uint32]
fast = compiler(fastmath=True, _nrt=False, forceinline=True)
real = np.float32

HANDS = 28
"""Hard 4 to 21, then soft 12 to 21. Pairs, longer hands and split hands go by their totals."""

# A cell has a line for each action. After each hand against each upcard come the two offers.
EARLY_SURRENDER = HANDS * 10
"""And on: each hand against an ace and against a ten."""
INSURANCE = EARLY_SURRENDER + HANDS * 2
"""One cell, since the side bet is the same whatever the hand."""
CELLS = INSURANCE + 1
"""And on, at a table with a Charlie: each hand that is one card short of it, and then two."""

# Extra lines add to every action alike. They change no choice, but soak up what a cell leaves out.
INSURED = 1
OFFERED = INSURED + 1
"""And on: the hand that is offered insurance."""
OTHER_HANDS = OFFERED + HANDS
"""And on: another hand of a split, by its state (waiting, or its stake), total and upcard."""
EXTRAS = OTHER_HANDS + 3 * (features.BUST_TOTAL + 1) * 10
LEGAL_SETS = 16
"""Of hit, double, split and surrender. A cell has a constant for each."""

# The columns of a row of keys. The extras end at the first 0.
LEGAL, CELL, EXTRA = range(3)
KEYS = EXTRA + MAX_HANDS + 1

ROUND_SCALE = real(0.1)
"""A round's value moves a tenth as far as a play's, and so should its weights."""


class Encoded(NamedTuple):
    keys: Keys
    terms: Singles
    """1; how thin the shoe is; the count, or each value's surplus; and perhaps their products."""


class Weights(NamedTuple):
    cells: Singles
    extras: Singles
    constants: Singles
    round: Singles
    """The round's value at a bet of 1, as a quadratic in the terms that are not products."""


class ColumnOffsets(NamedTuple):
    """How `read` finds its way in one layout of observation."""

    round_at: int
    """The column of -v1's features, or 0 in -v0."""
    measures_at: int
    measures: int
    """The first column, and the number, of those that measure the shoe."""
    charlie: int
    slope: np.float32 = real(0)
    gain: np.float32 = real(0)
    """The scales of the shoe's thinness and of its measures."""
    shift: np.float32 = real(0)
    thin_shift: np.float32 = real(0)
    """Added to each measure: the second, times the thinness."""


@dataclass(frozen=True)
class FeatureEncoder:
    """Turns observations of either version into Encoded, for an agent trained at `settings`."""

    settings: Settings
    slope: float
    """Scales the shoe's terms, and so how fast their weights learn beside the constant's."""
    curved: bool = False
    """Adds the tens' surplus times each value's, or the square of the count."""

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """Of the Weights."""
        measures = {"composition": 10, "count": 1}.get(self.settings.observation, 0)
        plain = 2 + measures
        terms = plain + measures * self.curved
        cells = CELLS + MOST_SHORT * HANDS * 10 * bool(self.settings.rules.charlie)
        return [(cells, FIRST_BET, terms), (EXTRAS, plain), (cells, LEGAL_SETS), (plain, plain)]

    def __call__(self, rows: Observations) -> Encoded:
        encoded = self.blank(len(rows))
        read(rows, self.offsets(Layout.with_width(rows.shape[1])), *encoded)
        return encoded

    def blank(self, size: int) -> Encoded:
        terms = self.shapes[0][-1]
        return Encoded(np.zeros((size, KEYS), np.uint32), np.zeros((size, terms), real))

    def offsets(self, layout: Layout) -> ColumnOffsets:
        settings, placed = self.settings, layout.features
        if layout.kind != settings.observation:
            raise ValueError(f"observation must be {settings.observation!r}, not {layout.kind!r}")
        round_at = placed["insured"].slot.at if layout.version else 0
        # Counts swing wider in a smaller shoe. This brings them to their spread with six decks.
        swing, system = self.slope * math.sqrt(settings.rules.decks / 6), settings.count_system
        if layout.kind == "basic":
            return ColumnOffsets(round_at, 0, 0, settings.rules.charlie)
        if layout.kind == "composition":
            slot, gain, shifts = placed["shares"].slot, 32 * swing, (0.0, 0.0)
        else:  # an unbalanced count is shifted so that a neutral shoe is 0
            slot, gain = placed["true_count"].slot, swing / (4 * system.level)
            shifts = gain * system.imbalance, -gain * system.pivot / settings.rules.decks
        return ColumnOffsets(
            round_at,
            slot.at,
            slot.size,
            settings.rules.charlie,
            *map(real, (self.slope, gain / slot.scale, *shifts)),
        )


@fast
def read(rows: Observations, offsets: ColumnOffsets, keys: Keys, terms: Singles) -> None:
    _read_keys(rows, offsets.round_at, offsets.charlie, keys)
    _read_terms(rows, offsets, terms)


@fast
def _read_keys(rows: Observations, round_at: int, charlie: int, keys: Keys) -> None:
    for at in range(len(rows)):
        seen, key = rows[at], keys[at]
        key[LEGAL] = 0
        if seen[features.BETTING.at]:
            continue
        legal, total, upcard = 0, real(0), real(0)
        for action in range(FIRST_BET):
            legal |= (seen[features.LEGAL.at + action] > 0) << action
        for place in range(features.TOTAL.size):
            total += real(place) * seen[features.TOTAL.at + place]
        for place in range(TEN):
            upcard += real(place) * seen[features.UPCARD.at + place]
        # The clamps keep a false observation inside the table.
        hand = min(max(int(total), 0), 17) + 10 * (seen[features.SOFT.at] > 0)
        up = min(max(int(upcard), 0), 9)
        key[LEGAL], key[CELL] = legal, hand * 10 + up
        short = charlie - int(seen[features.CARDS.at] / features.CARDS.scale)
        if charlie and 1 <= short <= MOST_SHORT:
            key[CELL] += CELLS + (short - 1) * HANDS * 10
        if legal & DECLINE and legal & SURRENDER:
            key[CELL] = EARLY_SURRENDER + hand * 2 + (up > 0)
        elif legal & DECLINE:
            key[CELL], key[EXTRA] = INSURANCE, OFFERED + hand
        elif round_at:
            _read_extras(seen[round_at:], up, key[EXTRA:])


@fast
def _read_extras(seen: Observations, up: int, extras: Keys) -> None:
    insured = int(seen[features.INSURED.at] > 0)
    extras[0] = INSURED * insured
    for other in range(MAX_HANDS - 1):
        stake = int(seen[features.OTHER_STAKES.at + other] / features.OTHER_STAKES.scale)
        if not 1 <= stake <= 2:
            break
        state = 0 if seen[features.OTHER_WAITING.at + other] else stake
        total = int(seen[features.OTHER_TOTALS.at + other] / features.OTHER_TOTALS.scale)
        hand = state * (features.BUST_TOTAL + 1) + min(max(total, 0), features.BUST_TOTAL)
        extras[insured + other] = OTHER_HANDS + hand * 10 + up


@fast
def _read_terms(rows: Observations, offsets: ColumnOffsets, terms: Singles) -> None:
    for at in range(len(terms)):
        terms[at, 0] = 1
        if not offsets.measures:
            continue
        measures = rows[at, offsets.measures_at :]
        plain = terms[at, 2:]
        products = terms[at, 2 + offsets.measures :]
        thinness = real(1) / max(real(1) - rows[at, features.DEPTH.at], real(0.05))
        terms[at, 1] = offsets.slope * (real(0.25) * thinness - real(0.45))  # near 0 on average
        for place in range(offsets.measures):
            plain[place] = (
                offsets.gain * measures[place] + offsets.shift + offsets.thin_shift * thinness
            )
        last = real(0.3) * plain[offsets.measures - 1]
        for place in range(len(products)):
            products[place] = last * plain[place]


@fast
def _dot(line: Singles, terms: Singles) -> np.float32:
    total = real(0)
    for place in range(len(line)):
        total += line[place] * terms[place]
    return total


@fast
def _nudge(line: Singles, terms: Singles, amount: np.float32) -> None:
    for place in range(len(line)):
        line[place] += amount * terms[place]


@fast
def play_values(keys: Keys, terms: Singles, cells: Singles, values: Singles) -> None:
    """Write each legal play's value, less what all of them share: enough to choose one."""
    for at in range(len(keys)):
        legal = keys[at, LEGAL]
        for action in range(FIRST_BET if legal else 0):
            if legal >> action & 1:
                values[at, action] = _dot(cells[keys[at, CELL], action], terms[at])


@fast
def round_values(keys: Keys, terms: Singles, quadratic: Singles, values: Singles) -> None:
    """Write the round's value wherever a bet is next."""
    for at in range(len(keys)):
        if not keys[at, LEGAL]:
            curve = real(0)
            for place in range(1, len(quadratic)):
                curve += terms[at, place] * _dot(quadratic[place], terms[at])
            values[at] = ROUND_SCALE * (_dot(quadratic[0], terms[at]) + ROUND_SCALE * curve)


@fast
def add_shared_values(
    keys: Keys, terms: Singles, extras: Singles, constants: Singles, values: Singles
) -> None:
    for at in range(len(keys)):
        if keys[at, LEGAL]:
            shared = constants[keys[at, CELL], keys[at, LEGAL] >> 1 & LEGAL_SETS - 1]
            for column in range(EXTRA, KEYS):
                if not keys[at, column]:
                    break
                shared += _dot(extras[keys[at, column]], terms[at])
            for action in range(FIRST_BET):
                values[at, action] += shared


@fast
def add_gradients(keys: Keys, terms: Singles, of_values: Singles, of_weights: Weights) -> None:
    """From a loss's slope in each value (the plays', then the round's) to that in each weight."""
    for at in range(len(keys)):
        cell, legal = keys[at, CELL], keys[at, LEGAL]
        if not legal:
            slope = ROUND_SCALE * of_values[at, FIRST_BET]
            _nudge(of_weights.round[0], terms[at], slope)
            for place in range(1, len(of_weights.round)):
                _nudge(of_weights.round[place], terms[at], ROUND_SCALE * slope * terms[at, place])
            continue
        shared = real(0)
        for action in range(FIRST_BET):
            if of_values[at, action] and legal >> action & 1:
                _nudge(of_weights.cells[cell, action], terms[at], of_values[at, action])
                shared += of_values[at, action]
        of_weights.constants[cell, legal >> 1 & LEGAL_SETS - 1] += shared
        for column in range(EXTRA, KEYS):
            if not keys[at, column]:
                break
            _nudge(of_weights.extras[keys[at, column]], terms[at], shared)

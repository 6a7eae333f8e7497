"""What a counter's card says about the play: its tables, its list of indices, and its key.

A hand is met as a row of questions, each a yes or a no: surrender, split, double, hit. A table
answers one at a time, and an index is a line about one answer. All is read from the very charts
that the counter is priced on.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from blackjack_agents.evaluation.charting import cells_off_basic
from blackjack_agents.indices import ALL_COUNTS, IndexPlay, allowed_bits, by_cell_and_bit
from blackjack_agents.players.chart_agent import ChartPlayer
from blackjack_env.game import chart as charts
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import HAND_NAMES, UPCARDS, value_name
from blackjack_env.kernel.codes import (
    ACE,
    DOUBLE,
    HIT,
    INSURE,
    LOWEST_COUNT,
    SPLIT,
    SURRENDER,
    SURRENDER_EARLY,
    Kind,
)

DOT, STAR, NO = "•", "★", "\N{EN DASH}"
_HARD = [charts.hard(total) for total in range(4, 21)]
_SOFT = [charts.soft(total) for total in range(12, 21)]
_PAIRS = [charts.pair(value) for value in UPCARDS]
_VERBS = {
    SURRENDER_EARLY: "surrender early",
    SURRENDER: "surrender",
    SPLIT: "split",
    DOUBLE: "double",
}
_SPECIAL_TITLES = {
    Kind.FREE: "With a free stake",
    Kind.DOUBLED: "After a double: R to rescue, and otherwise stand",
    Kind.FOR_A_BONUS: "With two cards of a three-card bonus",
    **{Kind(Kind.THREE_CARDS + more): f"With {3 + more} cards" for more in range(3)},
    Kind.SIX_CARDS: "With 6 or more cards",
}


class Answer(NamedTuple):
    """To one question, about one hand against one upcard."""

    below: bool
    above: bool
    turns_at: int | None = None
    """Its index, if the count decides it."""
    weight: int = 0
    """Of the side count."""


class Table(NamedTuple):
    title: str
    upcards: list[int]
    rows: dict[str, list[str]]


def signed(number: float) -> str:
    return f"{number:+g}".replace("-", "\N{MINUS SIGN}") if number else "0"


class CardText:
    """`by_worth` orders the counter's indices, and a cell shows the play at the `neutral` count."""

    def __init__(self, counter: ChartPlayer, by_worth: list[IndexPlay], neutral: int) -> None:
        self._counter, self._neutral, self._rules = counter, neutral, counter.settings.rules
        self._by_worth = by_worth
        places = {play: place for place, play in enumerate(by_worth, start=1)}
        self._places = by_cell_and_bit(counter.chart, places)
        self._charts = counter.charts & allowed_bits(self._rules)
        self._off_basic = set(cells_off_basic(counter))
        self._lines: dict[str, int] = {}
        self.tables = list(self._tables())
        """In the order in which their questions are asked."""
        self.special_tables = list(self._special_tables())
        """The exceptions to those, for the hands that this game sets apart."""
        insurance = self._answer(charts.hard(20), ACE, INSURE)
        self._note("insurance", charts.hard(20), ACE, INSURE)
        self.insurance = ""
        """A sentence on it, if it is offered and has no index."""
        if self._rules.insurance and insurance.turns_at is None:
            self.insurance = "Always insure." if insurance.above else "Never insure."
        self.indices = sorted(self._lines, key=self._lines.__getitem__)
        """A line for each, the most valuable first."""

    @property
    def key(self) -> list[str]:
        cells = "".join(
            cell for table in self.tables for row in table.rows.values() for cell in row
        )
        letters = {
            "R": "surrender",
            "P": "split",
            "Dh": "double, or hit if you may not",
            "Ds": "double, or stand if you may not",
            "H": "hit",
            "S": "stand",
        }
        lines = [
            "Go through the tables in order, and stop at the first play that is given and allowed. "
            f"{NO} is no: go on.",
            "; ".join(f"{letter} {words}" for letter, words in letters.items() if letter in cells)
            + ".",
        ]
        if any("," in label for table in self.tables for label in table.rows):
            lines.append("A pair uses its own row if it has one, and otherwise its total's.")
        if self._rules.max_hands > 1:
            lines[-1] += " If you may not split, use its total's."
        if self.special_tables:
            lines.append(
                "Look first in the tables that have no number, if one names your hand. If its "
                f"cell is {NO}, go on to the numbered tables. "
                + (
                    "No index is for four or more cards, two cards of a bonus, or a rescue."
                    if self._rules.is_spanish
                    else "No index is for a hand with a free stake."
                )
            )
        if "/" in cells:
            lines.append(
                "After a slash is how to play a pair that is not split, in place of its total."
            )
        if DOT in cells:
            lines.append(
                f"{DOT} The count decides: find the hand among the indices. If its line rules "
                "out a surrender, split or double, go on as for any other no."
            )
        if STAR in cells:
            lines.append(f"{STAR} This is not basic strategy, and is played at every count.")
        return lines

    def _tables(self) -> Iterator[Table]:
        may_split = self._rules.max_hands > 1
        yield from self._surrenders("Surrender early", SURRENDER_EARLY, _PAIRS)
        yield from self._surrenders("Surrender", SURRENDER, _PAIRS if may_split else [])
        if may_split:
            yield self._table("Pairs", list(UPCARDS), _PAIRS, self._pair_cell)
        yield self._table("Hard totals", list(UPCARDS), _HARD, self._play_cell)
        yield self._table("Soft totals", list(UPCARDS), _SOFT, self._play_cell)

    def _special_tables(self) -> Iterator[Table]:
        chart, allowed = charts.completed(self._counter.chart), allowed_bits(self._rules)

        def cell(row: int, upcard: int) -> str:
            kind, plain = charts.SPECIAL[row]
            own, usual = chart[[row, plain], upcard] & allowed[row, upcard]
            if kind == Kind.DOUBLED:
                return "R" if own & SURRENDER else "S"
            code = charts.code_of(own)
            return NO if code == charts.code_of(usual) else code

        rows = charts.special_hands(self._rules).values()
        for kind, of_its_kind in itertools.groupby(rows, lambda row: charts.SPECIAL[row][0]):
            usual = "S" if kind == Kind.DOUBLED else NO
            cells = {row: [cell(row, upcard) for upcard in UPCARDS] for row in of_its_kind}
            shown = {charts.SPECIAL[row][1]: own for row, own in cells.items() if {*own} != {usual}}
            if shown:
                yield self._table(_SPECIAL_TITLES[kind], list(UPCARDS), [*shown], _from(shown))

    def _surrenders(self, title: str, bit: int, pairs: list[int]) -> Iterator[Table]:
        """Only the hands and upcards that ever give up, and the pairs that differ from a total."""
        rows = [row for row in (*_HARD, *_SOFT) if (self._charts[:, row] & bit).any()]
        rows += [
            row for row in pairs if not all(self._goes_by_its_total(row, up, bit) for up in UPCARDS)
        ]
        upcards = [up for up in UPCARDS if (self._charts[:, rows, up] & bit).any()]

        def cell(row: int, upcard: int) -> str:
            return ("R" if self._is_usual(row, upcard, bit) else NO) + self._marks(row, upcard, bit)

        if upcards:
            yield self._table(f"{title}: only these", upcards, rows, cell)

    def _pair_cell(self, row: int, upcard: int) -> str:
        split = self._answer(row, upcard, SPLIT)
        first = "P" if self._is_usual(row, upcard, SPLIT) else NO
        if (split.above and split.below) or self._goes_by_its_total(row, upcard, DOUBLE, HIT):
            return first + self._marks(row, upcard, SPLIT)
        return f"{first}/{self._code(row, upcard)}{self._marks(row, upcard, SPLIT, DOUBLE, HIT)}"

    def _play_cell(self, row: int, upcard: int) -> str:
        return self._code(row, upcard) + self._marks(row, upcard, DOUBLE, HIT)

    def _code(self, row: int, upcard: int) -> str:
        cell = self._charts[self._neutral - LOWEST_COUNT, row, upcard]
        return charts.code_of(cell & (DOUBLE | HIT))

    def _marks(self, row: int, upcard: int, *bits: int) -> str:
        """A dot if an index bears on one of these questions, each of which then gets its line."""
        hand = f"{_label([row]).removeprefix('hard ')} v {value_name(upcard)}"
        if [bit for bit in bits if self._note(hand, row, upcard, bit)]:
            return DOT
        return STAR * ((row, upcard) in self._off_basic and self._differs(row, upcard, bits))

    def _differs(self, row: int, upcard: int, bits: tuple[int, ...]) -> bool:
        """Whether basic strategy answers one of these questions in the other way."""
        usual = basic_strategy(self._rules)[row, upcard] & allowed_bits(self._rules)[row, upcard]
        return bool((self._charts[0, row, upcard] ^ usual) & sum(bits))

    def _note(self, hand: str, row: int, upcard: int, bit: int) -> bool:
        """Write the line for this question, if the count decides it."""
        answer = self._answer(row, upcard, bit)
        if answer.turns_at is None:
            return False
        more, weight = (
            f"at {signed(answer.turns_at)} or more",
            f" [{signed(answer.weight)}]" * bool(answer.weight),
        )
        if bit == HIT:
            hand += ", if not surrendered" * bool((self._charts[:, row, upcard] & SURRENDER).any())
            first, other = ("hit", "stand") if answer.above else ("stand", "hit")
            line = f"{hand}: {first} {more}{weight}, else {other}"
        else:
            when = more if answer.above else f"under {signed(answer.turns_at)}"
            line = f"{hand}: {_VERBS.get(bit, 'take it')} only {when}{weight}"
        self._lines[line] = int(self._places[row, upcard, bit.bit_length() - 1])
        return True

    def _answer(self, row: int, upcard: int, bit: int) -> Answer:
        says_yes = self._charts[:, row, upcard] & bit > 0
        if not len(changes := np.flatnonzero(np.diff(says_yes))):
            return Answer(bool(says_yes[0]), bool(says_yes[0]))
        play = self._by_worth[self._places[row, upcard, bit.bit_length() - 1] - 1]
        weight = side.weight_for(play) if (side := self._counter.side_count) else 0
        return Answer(
            bool(says_yes[0]), bool(says_yes[-1]), int(ALL_COUNTS[changes[0] + 1]), weight
        )

    def _is_usual(self, row: int, upcard: int, bit: int) -> bool:
        return bool(self._charts[self._neutral - LOWEST_COUNT, row, upcard] & bit)

    def _goes_by_its_total(self, row: int, upcard: int, *bits: int) -> bool:
        total = charts.unsplit_row(row)
        return all(
            self._answer(row, upcard, bit) == self._answer(total, upcard, bit) for bit in bits
        )

    def _table(
        self, title: str, upcards: list[int], rows: list[int], cell: Callable[[int, int], str]
    ) -> Table:
        """Hands that follow one another, and are played alike at every count, share a row."""
        cells = {row: [cell(row, upcard) for upcard in upcards] for row in rows}

        def kind(place_and_row: tuple[int, int]) -> object:
            place, row = place_and_row
            is_alone = DOT in "".join(cells[row])
            return row if is_alone else (row - place, HAND_NAMES[row].split()[0], cells[row])

        groups = [
            [row for _, row in group] for _, group in itertools.groupby(enumerate(rows), kind)
        ]
        return Table(title, upcards, {_label(group): cells[group[0]] for group in groups})


def _from(rows: dict[int, list[str]]) -> Callable[[int, int], str]:
    return lambda row, upcard: rows[row][UPCARDS.index(upcard)]


def _label(rows: list[int]) -> str:
    """Such as "hard 13 to 16", "soft 18" or "2,2 to 3,3"."""
    kind, _ = HAND_NAMES[rows[0]].split()
    ends = [HAND_NAMES[row].split()[1] for row in dict.fromkeys((rows[0], rows[-1]))]
    if kind == "pair":
        return " to ".join(f"{value},{value}" for value in ends)
    return f"{kind} {' to '.join(ends)}"

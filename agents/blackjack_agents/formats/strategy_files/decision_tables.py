"""Decision tables: ordered conditions, where the first row that matches wins."""

import math
import re
from typing import NamedTuple

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.row_lists import Line, headed
from blackjack_agents.formats.strategy_files.sheets import Cell, Sheet
from blackjack_agents.formats.strategy_files.vocabulary import action_in, card_value, number_range
from blackjack_env.game.chart import UPCARDS, value_name
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import ACE, Action
from blackjack_env.observation.sight import Column, Sight
from blackjack_env.support.array_types import Flags, Integers
from blackjack_env.support.files import notice

FLAGS = ("blackjack", "soft", "pair")
COUNTS = ("true count", "running count")
COLUMNS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*FLAGS, "cards", *COUNTS), ()),
    "total": ("player total", "hand total"),
    "upcard": words.UPCARD,
    "action": words.ACTION,
}
MOST_CARDS, MOST_COUNT = 21, 1000
_ALWAYS = -math.inf, math.inf
_ANY = ("any", "*", "-", "")
_TRUTHS = dict.fromkeys(words.YES, 1) | dict.fromkeys(words.NO, 0)


class Case(NamedTuple):
    conditions: dict[str, tuple[float, float]]
    """Inclusive ends for each feature. A flag is 0 or 1, and an ace is an upcard of 11."""
    action: Action

    def allows(self, column: str, values: Column | float) -> Flags | bool:
        low, high = self.conditions.get(column, _ALWAYS)
        return (low <= values) & (values <= high)

    @property
    def fits_a_hand(self) -> bool:
        totals = range(4, 22, 1 if self.allows("pair", 0) else 2)
        return any(self.allows("total", total) for total in totals) and any(
            self.allows("upcard", upcard) for upcard in range(2, 12)
        )


class DecisionTable(Agent):
    """Takes the first case that matches and whose action is allowed. It declines other offers."""

    def __init__(self, name: str, settings: Settings, cases: list[Case]) -> None:
        counts = any(column in case.conditions for case in cases for column in COUNTS)
        super().__init__(name, settings.changed(observation="count" if counts else "basic"))
        self.cases = cases

    def play(self, sight: Sight, legal: Flags) -> Integers:
        def feature(column: str) -> Column:
            values = getattr(sight, column.replace(" ", "_"))
            ace_high = np.where(values == ACE, 11, values) if column == "upcard" else values
            return np.asarray(np.floor(1.0 * ace_high))

        features = {column: feature(column) for case in self.cases for column in case.conditions}
        actions = np.where(legal[:, Action.DECLINE], Action.DECLINE, Action.STAND)
        for case in reversed(self.cases):
            matches = legal[:, case.action].copy()
            for column in case.conditions:
                matches &= case.allows(column, features[column])
            actions[matches] = case.action
        return actions


def is_decision_table(sheet: Sheet) -> bool:
    """Whether a sheet has an action column, and does not list hands as a chart does."""
    table = headed(sheet, COLUMNS, {"action"})
    if not table or not table.body or "kind" in table.columns:
        return False
    if any(cell.text in ("hand", *words.HAND) for cell in table.unknown):
        return False
    if set(table.columns) != {"total", "upcard", "action"}:
        return True
    totals = (
        row[table.columns["total"]].text for row in table.body if row[table.columns["action"]].text
    )
    return all(total in _ANY or number_range(total) for total in totals)


def read_decision_table(sheet: Sheet, name: str, settings: Settings) -> Agent:
    table = headed(sheet, COLUMNS, {"action"})
    assert table is not None
    table.refuse_unknown("a decision table", COLUMNS)
    cases: list[Case] = []
    for line, _ in table.lines():
        case = _case(line)
        if not case.fits_a_hand or (
            case.action <= Action.SPLIT and Case({}, Action.STAND) in cases
        ):
            notice(f"{sheet.source}, row {line['action'].row} can never apply")
        cases.append(case)
    _refuse_gaps(cases, sheet.source)
    return DecisionTable(name, settings, cases)


def _case(line: Line) -> Case:
    action = action_in(line["action"])
    columns = [column for column in COLUMNS if column in line and column != "action"]
    conditions = {
        column: _ends(column, line[column]) for column in columns if line[column].text not in _ANY
    }
    return Case(conditions, action)


def _ends(column: str, cell: Cell) -> tuple[float, float]:
    if column in FLAGS:
        if cell.text not in _TRUTHS:
            raise cell.error(f"does not fit {column}; use yes, no or any")
        return _TRUTHS[cell.text], _TRUTHS[cell.text]
    text = cell.text
    if column == "upcard":
        values = [card_value(part.strip()) for part in re.split("-|to", text)]
        if all(values):
            text = "-".join(str(11 if value == ACE else value) for value in values)
    ends = number_range(text)
    if ends is None or ends[0] > ends[1]:
        raise cell.error(f"does not fit {column}; use such as 12, 12-16, 17+, <9 or any")
    return ends


def _refuse_gaps(cases: list[Case], source: str) -> None:
    """Refuse cases that leave a hand with no hit or stand, at some count or number of cards."""

    def matching(candidates: list[Case], column: str, value: float) -> list[Case]:
        return [case for case in candidates if case.allows(column, value)]

    def cover(candidates: list[Case], column: str, reached: float) -> bool:
        for low, high in sorted(case.conditions.get(column, _ALWAYS) for case in candidates):
            reached = max(reached, high + 1) if low <= reached else reached
        return reached > (MOST_CARDS if column == "cards" else MOST_COUNT)

    final = [case for case in cases if case.action <= Action.HIT]
    final = matching(matching(final, "blackjack", 0), "pair", 0)
    lowest = {"cards": 2, **dict.fromkeys(COUNTS, -MOST_COUNT)}
    for soft, totals in ((0, range(4, 21)), (1, range(12, 21))):
        for total in totals:
            for_hand = matching(matching(final, "soft", soft), "total", total)
            for upcard in UPCARDS:
                left = matching(for_hand, "upcard", 11 if upcard == ACE else upcard)
                if not all(cover(left, column, low) for column, low in lowest.items()):
                    raise ValueError(
                        f"{source} has a gap: no row always hits or stands on "
                        f"{'soft' if soft else 'hard'} {total} against {value_name(upcard)}; "
                        "end with a row of 'any'"
                    )

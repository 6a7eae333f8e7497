"""Decision tables: ordered conditions, where the first row that matches wins."""

import itertools
import math
import re
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.columns import CHART_ROLES, Line, Listing, hands_of
from blackjack_agents.formats.strategy_files.index_lists import is_index_list
from blackjack_agents.formats.strategy_files.sheets import Cell, texts
from blackjack_env.game.chart import UPCARDS, pair, soft, unsplit, value_name
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import ACE, Action
from blackjack_env.observation.sight import Column, Sight
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Integers
from blackjack_env.support.files import notice

FLAGS = ("blackjack", "soft", "pair")
COUNTS = ("true count", "running count")
_FEATURES = {"hand": "total", "index": "true count"} | {
    role: role for role in (*FLAGS, "cards", *COUNTS, "upcard")
}
"""By a column's role, the feature that it sets a condition on."""

MOST_CARDS, MOST_COUNT = 21, 1000
_ALWAYS = -math.inf, math.inf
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


def is_decision_table(listing: Listing) -> bool:
    """Whether its rows are conditions, and neither index plays nor the cells of a chart."""
    if is_index_list(listing) or not listing.roles <= {*CHART_ROLES, *_FEATURES}:
        return False
    if not {"hand", "upcard"} <= listing.roles <= CHART_ROLES:
        return "action" in listing.roles
    lines = [line for line, _ in listing.lines]
    if any(kind or _is_a_label(line["hand"]) for line, kind in listing.lines):
        return any(line["hand"].text in ("any", "*") for line in lines)
    # Bare totals are a chart's only if each has a flag for softness, and each hand has one row.
    roles = listing.roles - {"action", "value"}
    hands = {tuple(line[role].text for role in roles) for line in lines}
    are_single = all(text.isalnum() and text not in words.ANY for hand in hands for text in hand)
    return not ("soft" in roles and are_single and len(hands) == len(lines))


def _is_a_label(hand: Cell) -> bool:
    return words.is_a_hand(hand) and not words.number_range(hand.text)


def read_decision_table(listing: Listing, name: str, settings: Settings) -> Agent:
    for heading, *cells in listing.unknown:  # to leave a condition out would change the table
        if any(
            re.fullmatch(r"any|\*|yes|no|true|false|[<>].*|\d+[-+].*", one) for one in texts(cells)
        ):
            raise heading.error(
                f"is an unknown condition{checks.hint(heading.text, _FEATURES.values())}; a "
                f"decision table has any of {', '.join(dict.fromkeys(_FEATURES.values()))}"
            )
    listing.name_what_is_unused()
    cases: list[Case] = []
    for line, kind in listing.lines:
        choices = itertools.product(_conditions(line, kind), words.actions_in(line["action"]))
        own = list(itertools.starmap(Case, choices))
        is_too_late = own[0].action <= Action.SPLIT and Case({}, Action.STAND) in cases
        if is_too_late or not own[0].fits_a_hand:
            notice(f"{listing.sheet.source}, row {line['action'].row} can never apply")
        cases += own
    _refuse_gaps(cases, listing.sheet.source)
    return DecisionTable(name, settings, cases)


def _conditions(line: Line, kind: str | None) -> list[dict[str, tuple[float, float]]]:
    """One set, or one for each hand if the line has a label such as "soft 18" or "8,8"."""
    cells = {role: cell for role, cell in line.items() if cell.text not in words.ANY}
    by_hand: list[dict[str, Any]] = (
        [{}] if not kind else [{"pair" if kind == "pair" else "soft": (kind != "hard",) * 2}]
    )
    if "pair of" in cells or ("hand" in cells and (kind or _is_a_label(cells["hand"]))):
        by_hand = [_conditions_of_a_row(row) for row in hands_of(line, kind)]
        cells.pop("hand", None)
    features = {_FEATURES[role]: cell for role, cell in cells.items() if role in _FEATURES}
    shared = {feature: _ends(feature, cell) for feature, cell in features.items()}
    return [hand | shared for hand in by_hand]


def _conditions_of_a_row(row: int) -> dict[str, Any]:
    is_pair = row >= pair(ACE)
    total_row = unsplit(row - pair(0)) if is_pair else row
    is_soft = total_row >= soft(12)
    fixed = {"total": total_row - soft(0) * is_soft, "soft": is_soft} | (
        {"pair": 1} if is_pair else {}
    )
    return {feature: (value, value) for feature, value in fixed.items()}


def _ends(feature: str, cell: Cell) -> tuple[float, float]:
    if feature in FLAGS:
        if cell.text not in _TRUTHS:
            raise cell.error(f"does not fit {feature}; use yes, no or any")
        return _TRUTHS[cell.text], _TRUTHS[cell.text]
    ends = (words.upcard_range if feature == "upcard" else words.number_range)(cell.text)
    if ends is None or ends[0] > ends[1]:
        raise cell.error(f"does not fit {feature}; use such as 12, 12-16, 17+, <9 or any")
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
    for is_soft, totals in ((0, range(4, 21)), (1, range(12, 21))):
        for total in totals:
            for_hand = matching(matching(final, "soft", is_soft), "total", total)
            for upcard in UPCARDS:
                left = matching(for_hand, "upcard", 11 if upcard == ACE else upcard)
                if not all(cover(left, column, low) for column, low in lowest.items()):
                    raise ValueError(
                        f"{source} has a gap: no row always hits or stands on "
                        f"{'soft' if is_soft else 'hard'} {total} against {value_name(upcard)}; "
                        "end with a row of 'any'"
                    )

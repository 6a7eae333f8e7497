"""Reads decision tables: ordered conditions, where the first row that matches wins."""

import itertools
import re
from typing import Any

from blackjack_agents.agent import Agent, flat_bettor
from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.columns import CHART_ROLES
from blackjack_agents.formats.strategy_files.directions import direction_in
from blackjack_agents.formats.strategy_files.index_lists import is_index_list
from blackjack_agents.formats.strategy_files.listings import Line, Listing, hands_of
from blackjack_agents.formats.strategy_files.sheets import Cell, texts
from blackjack_agents.players.decision_table import COUNTS, Case, DecisionTable, refuse_gaps
from blackjack_env.game.chart import pair, total_of_row
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE, Action
from blackjack_env.support import checks, parsing
from blackjack_env.support.files import notice

FLAGS = ("blackjack", "soft", "pair")
_FEATURES = {role: role for role in (*FLAGS, "cards", *COUNTS, "upcard")}
_FEATURES |= {"hand": "total", "index": "true count"}
"""By a column's role, the feature that it sets a condition on."""

_OF_A_KIND: dict[str | None, dict[str, Any]] = {None: {}, "pair": {"pair": (1, 1)}}
_OF_A_KIND |= {"hard": {"soft": (0, 0)}, "soft": {"soft": (1, 1)}}
_A_CONDITION = r"any|\*|yes|no|true|false|[<>].*|\d+[-+].*"
_TRUTHS = dict.fromkeys(words.YES, 1) | dict.fromkeys(words.NO, 0)


def is_decision_table(listing: Listing) -> bool:
    """Whether its rows are conditions, and neither index plays nor the cells of a chart."""
    if is_index_list(listing) or not listing.roles <= {*CHART_ROLES, *_FEATURES, "direction"}:
        return False
    if not {"hand", "upcard"} <= listing.roles <= CHART_ROLES:
        return "action" in listing.roles
    lines = [line for line, _ in listing.lines]
    if any(kind or _is_a_label(line["hand"]) for line, kind in listing.lines):
        return any(line["hand"].text in ("any", "*") for line in lines)
    # Bare totals are a chart's only if each has a flag for softness, and each hand has one row.
    roles = listing.roles - {"action", "value"}
    hands = {tuple(line[role].text for role in roles) for line in lines}
    cells = [text for hand in hands for text in hand]
    are_single = all(re.fullmatch(r"(?!any)\w*|-|n/a", text) for text in cells)
    few_are_blank = 20 * sum(text in words.ANY for text in cells) < len(lines)  # those are gaps
    return not ("soft" in roles and are_single and few_are_blank and len(hands) == len(lines))


def _is_a_label(hand: Cell) -> bool:
    return words.is_a_hand(hand) and not words.number_range(hand.text)


def read_decision_table(listing: Listing, name: str, settings: Settings) -> Agent:
    if "direction" in listing.roles:
        raise listing.headings["direction"].error(
            "could be the sign of any condition; write each with its own, as in 17+ or <0"
        )
    for heading, *cells in listing.unknown:  # to leave a condition out would change the table
        has_conditions = any(re.fullmatch(_A_CONDITION, one) for one in texts(cells))
        if "hand" not in listing.roles or has_conditions or direction_in(heading.text):
            raise heading.error(
                f"is an unknown condition{checks.hint(heading.text, _FEATURES.values())}; a "
                f"decision table has any of {', '.join(dict.fromkeys(_FEATURES.values()))}"
            )
    _refuse_bare_indices(listing)
    cases: list[Case] = []
    settled: set[object] = set()  # the conditions under which an earlier row always decides
    for line, kind in listing.lines:
        choices = itertools.product(_conditions(line, kind), words.actions_in(line["action"]))
        own = list(itertools.starmap(Case, choices))
        is_repeated = frozenset(own[0].conditions.items()) in settled
        if is_repeated and listing.unknown:
            raise listing.unknown[0][0].error(
                f"may be what tells row {line['action'].row} from an earlier one for the same "
                "hand; if it holds each action's value, name it 'value', or else keep one row"
            )
        is_too_late = own[0].action <= Action.SPLIT and (is_repeated or frozenset() in settled)
        if is_too_late or not own[0].fits_a_hand:
            notice(f"{listing.sheet.source}, row {line['action'].row} can never apply")
        cases += own
        settled |= {frozenset(one.conditions.items()) for one in own if one.action <= Action.HIT}
    listing.name_what_is_unused()
    refuse_gaps(cases, listing.sheet.source)
    return flat_bettor(DecisionTable(name, settings, cases))


def _refuse_bare_indices(listing: Listing) -> None:
    """A bare count is that count alone, which is not what an index means."""
    if "index" in listing.roles and "count" not in listing.headings["index"].text:
        for line, _ in listing.lines:
            if parsing.decimal(line["index"].text) is not None:
                raise line["index"].error(
                    "could be one count, or all from it up; write 3+ or 3 to 3"
                )


def _conditions(line: Line, kind: str | None) -> list[dict[str, tuple[float, float]]]:
    """One set, or one for each hand if the line has a label such as "soft 18" or "8,8"."""
    cells = {role: cell for role, cell in line.items() if cell.text not in words.ANY}
    by_hand = [_OF_A_KIND[kind]]
    if "pair of" in cells or ("hand" in cells and (kind or _is_a_label(cells["hand"]))):
        by_hand = [_conditions_of_a_row(row) for row in hands_of(line, kind)]
        cells.pop("hand", None)
    features = {_FEATURES[role]: cell for role, cell in cells.items() if role in _FEATURES}
    shared = {feature: _ends(feature, cell) for feature, cell in features.items()}
    return [hand | shared for hand in by_hand]


def _conditions_of_a_row(row: int) -> dict[str, Any]:
    total, is_soft = total_of_row(row)
    conditions = {"total": (total, total), **_OF_A_KIND["soft" if is_soft else "hard"]}
    return conditions | _OF_A_KIND["pair" if row >= pair(ACE) else None]


def _ends(feature: str, cell: Cell) -> tuple[float, float]:
    if feature in FLAGS:
        if cell.text not in _TRUTHS:
            raise cell.error(f"does not fit {feature}; use yes, no or any")
        return _TRUTHS[cell.text], _TRUTHS[cell.text]
    ends = (words.upcard_range if feature == "upcard" else words.number_range)(cell.text)
    if ends is None or ends[0] > ends[1]:
        raise cell.error(f"does not fit {feature}; use such as 12, 12-16, 17+, <9 or any")
    return ends

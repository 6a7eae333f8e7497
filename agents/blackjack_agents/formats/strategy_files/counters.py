"""Counter files: TOML that ties a chart to a count, its indices and a ramp."""

import dataclasses
import functools
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from blackjack_agents.agent import Agent, Assembled
from blackjack_agents.bettors.ramp_bettor import ramped
from blackjack_agents.bettors.ramp_fitting import with_its_best_ramp
from blackjack_agents.bettors.shared_bets import Seat
from blackjack_agents.formats.strategy_files.charts import entries_in, read_chart
from blackjack_agents.formats.strategy_files.files import read_sheets
from blackjack_agents.formats.strategy_files.index_lists import is_index_list, read_indices
from blackjack_agents.formats.strategy_files.listings import listings_of
from blackjack_agents.formats.strategy_files.sheets import Sheet
from blackjack_agents.indices import ALL_COUNTS, IndexPlay, choice_of
from blackjack_agents.person import HumanFactors
from blackjack_agents.players.chart_agent import basic_chart_for, chart_agent
from blackjack_agents.ramp import Ramp, RampStep, Wonging, checked_wonging
from blackjack_agents.side_bet_count import SideBetCount
from blackjack_agents.side_bets.counts import direction_of
from blackjack_agents.side_bets.exact import by_value, removal_effects
from blackjack_agents.side_count import HEAVIEST_WEIGHT, PLURALS, SideCount
from blackjack_agents.solver.strategy import index_plays, solved_chart
from blackjack_agents.stakes import IN_UNITS, LIMITS, PACE, USUAL_CURRENCY, Stakes, table_bets
from blackjack_env.game.counts import checked_count, count_system
from blackjack_env.game.descriptions import rules_in_words, unusual_rules
from blackjack_env.game.rules import with_files_beside
from blackjack_env.game.settings import COUNTING, Settings
from blackjack_env.game.side_bets.odds import odds_at
from blackjack_env.kernel.codes import LOWEST_COUNT
from blackjack_env.support import checks, parsing
from blackjack_env.support.files import errors_prefixed, notice, read_toml

VERSION = 3
"""Of a counter's files. Version 1 has no side count, and version 2 no money, person or side bet."""
LOWER = "lower"
"""The key of a ramp's step for the counts below its first."""
STAKES = ("unit", "currency", "bankroll", *PACE)
GENERATED, NONE = "generated", "none"
_COUNTS = int(ALL_COUNTS[0]), int(ALL_COUNTS[-1])
_NUMBERS = {"one": 1, "two": 2, "three": 3}
_SEVERAL = rf"([1-7]|{'|'.join(_NUMBERS)}) ?(?:x|\xd7|(?:hand|spot)s? of) ?(.+)"
"""A bet on several hands, such as "2 x 6" or "two hands of 6"."""
_SIDE_VALUES = {"a": 1, "11": 1, "t": 10} | {
    name: value
    for value, plural in enumerate(PLURALS, start=1)
    for name in (plural, re.sub("(?<=x)es$|s$", "", plural), str(value), f"{value}s")
}
_TABLE = ("rules", "bets", "hands")
_KEYS = (
    *(
        "version",
        "chart",
        "indices",
        "side_count",
        "side_bet_count",
        "ramp",
        "enter",
        "leave",
        "person",
    ),
    *(*_TABLE, "observation", *COUNTING, *LIMITS, *STAKES),
)


def _fields_in(path: Path) -> dict[str, Any]:
    fields = read_toml(path)
    return (
        fields | {"rules": with_files_beside(path, fields["rules"])}
        if "rules" in fields
        else fields
    )


def seat_of_counter(path: Path) -> Seat:
    fields = _fields_in(path)
    with errors_prefixed(path):
        return _seat_of(fields)


def _seat_of(fields: dict[str, Any]) -> Seat:
    """A table whose bets the file gives takes every amount in the ramp too."""
    stakes, table = _stakes_of(fields), {key: fields[key] for key in _TABLE if key in fields}
    if _names_its_bets(fields):
        bets = _bets_given(fields, stakes)
        ramp = _checked_ramp(fields.get("ramp", {}), bets, stakes)
        watching = {0} if fields.keys() & {"enter", "leave"} else set()
        table["bets"] = sorted({*bets, *ramp.values(), *watching})
    return Seat(Settings().changed(**table) if table else None, stakes, "ramp" in fields)


def _names_its_bets(fields: dict[str, Any]) -> bool:
    return bool(fields.keys() & {"bets", "unit", *LIMITS})


def _bets_given(fields: dict[str, Any], stakes: Stakes | None) -> tuple[float, ...]:
    limits = {key: _number(fields[key]) for key in LIMITS if key in fields}
    unit = stakes.unit if stakes and "unit" in fields else None
    return table_bets(Settings().bets, unit, fields.get("bets"), **limits)


def _stakes_of(fields: dict[str, Any]) -> Stakes | None:
    given = {key: _number(fields[key]) for key in STAKES if key in fields}
    steps = fields["ramp"].values() if isinstance(fields.get("ramp"), dict) else ()
    if sign := parsing.currency(*(fields.get(key) for key in ("bets", *LIMITS, *STAKES)), *steps):
        given.setdefault("currency", sign)
    if fields.keys() & LIMITS:
        given.setdefault("currency", USUAL_CURRENCY)
    return IN_UNITS.changed(**given) if given else None


def _number(value: Any) -> Any:
    """Text such as "$20k" as a number. Any other value is left for its check to judge."""
    number = parsing.amount(value) if isinstance(value, str) else None
    return value if number is None else number


def read_counter(path: Path, name: str, settings: Settings) -> Agent:
    return counter_of(_fields_in(path), path, name, settings)


def counter_of(fields: dict[str, Any], path: Path, name: str, settings: Settings) -> Agent:
    """The agent with a counter file's fields. By default it plays basic, with the best ramp."""
    with errors_prefixed(path):
        if checks.whole_number("version", fields.get("version", VERSION), 1) > VERSION:
            raise ValueError("this counter is from a later release; upgrade blackjack-env")
        checks.known_names("counter setting", fields, _KEYS)
        settings = settings.changed(**{key: fields[key] for key in COUNTING if key in fields})
        files: dict[str, Path] = {
            key: _beside(path, key, fields[key]) for key in ("chart", "indices") if key in fields
        }
        own, stakes, _ = _seat_of(fields)
        ramp = None
        if "ramp" in fields:
            ramp, settings = _ramp_and_its_table(fields, own, stakes, settings)
        person = _checked_person(fields["person"]) if "person" in fields else None
        side = _checked_side_count(fields["side_count"]) if "side_count" in fields else None
        for_side_bet = _checked_side_bet_count(fields, own, settings)
        wonging = _checked_wonging(fields, settings)
        sees = checks.one_of("observation", fields.get("observation", "count"), ("count", "cards"))
        plain = settings.true_count == "exact" and not settings.deck_resolution
        plain &= not (ramp and ramp.names_its_hands)
        if sees == "cards" and (not plain or settings.count_system.red_sevens_only):
            raise ValueError(
                "from the cards, a counter keeps only an exact count that ignores suits, and "
                "plays the table's number of hands"
            )

    source, rules = checks.normalized_name(fields.get("indices")), settings.rules
    read_once = functools.cache(read_sheets)
    chart = solved_chart(rules) if source == GENERATED else basic_chart_for(rules)
    if "chart" in files:
        chart = read_chart(files["chart"], _sheets_for("chart", files, read_once), rules)
    elif source != GENERATED and not rules.is_a_variant and (unusual := unusual_rules(rules)):
        notice(f"{path} names no chart, and the printed one does not cover {' or '.join(unusual)}")
    indices: dict[IndexPlay, int] = {}
    if source == GENERATED:
        plays = index_plays(rules, count=settings.count, true_count=settings.true_count)
        indices = dict.fromkeys(plays, 0)
    elif "indices" not in files:
        notice(
            f"{path} has no indices, so its play ignores the count and it never insures; add "
            f'indices = "{GENERATED}" for the solver\'s, or indices = "{NONE}" if you mean it'
        )
    elif source != NONE:
        sheets = _sheets_for("indices", files, read_once)
        indices = read_indices(files["indices"], sheets, chart, settings)
    if weights := {choice_of(play): weight for play, weight in indices.items() if weight}:
        if side is None:
            raise ValueError(f"{path} needs a [side_count], as its indices have weights for one")
        side = dataclasses.replace(side, plays=weights)
    made_for = own.rules if own and "rules" in fields and "chart" in files else None
    if own and "rules" in fields and own.rules.deck != rules.deck:
        raise ValueError(
            f"{name} was made for a {own.rules.one_deck}, and would miscount a {rules.one_deck}; "
            "use counter, or invent a count at this table"
        )
    if own and "rules" in fields and own.rules != rules:
        notice(f"{name} was made for {rules_in_words(own.rules)}, and keeps that chart and ramp")
    counter = chart_agent(name, settings, chart, indices, side, made_for, for_side_bet)
    counter = (
        with_its_best_ramp(counter)
        if ramp is None
        else ramped(counter, ramp, settings.bets, wonging)
    )
    keeps_tally = sees == "cards" and not (wonging.comes_and_goes or person)
    parts = dataclasses.replace(counter.parts, keeps_tally=keeps_tally, stakes=stakes)
    return Assembled(name, parts.with_errors(person))


def _sheets_for(
    part: str, files: dict[str, Path], read: Callable[[Path], list[Sheet]]
) -> list[Sheet]:
    """A workbook or a folder may hold both the chart and the indices, each on its own sheets."""
    sheets = read(files[part])
    lists = [sheet for sheet in sheets if any(map(is_index_list, listings_of(sheet)))]
    if part == "indices":
        return lists if lists and files.get("chart") == files[part] else sheets
    return [sheet for sheet in sheets if sheet not in lists or entries_in(sheet)] or sheets


def _ramp_and_its_table(
    fields: dict[str, Any], own: Settings | None, stakes: Stakes | None, settings: Settings
) -> tuple[Ramp, Settings]:
    """The ramp stays at the file's own bets, if it names any. Loading then carries it over."""
    if not (own and _names_its_bets(fields)):
        return _checked_ramp(fields["ramp"], settings.bets, stakes), settings
    given = own.changed(bets=_bets_given(fields, stakes))
    ramp = _checked_ramp(fields["ramp"], given.bets, stakes)
    amount = (stakes or IN_UNITS).amount
    if (least := min(filter(None, ramp.values()), default=math.inf)) < given.smallest_bet:
        raise ValueError(
            f"the ramp bets {amount(least)}, which is under the file's minimum of "
            f"{amount(given.smallest_bet)}; change one of them"
        )
    if (most := max(ramp.values(), default=0)) > given.bets[-1]:
        notice(f"the ramp bets {amount(most)}, so the file's maximum is raised to that")
    steps = ramp.from_the_lowest(given).steps
    if steps[LOWEST_COUNT] == RampStep(own.bets[0]) and len(steps) > 1:  # which goes without saying
        del steps[LOWEST_COUNT]
    ramp = Ramp(steps)
    return ramp, settings.changed(bets=own.bets)


def _checked_person(table: Any) -> HumanFactors:
    if not isinstance(table, dict):
        raise ValueError("person must be a table of lines such as miscount = 0.01")
    names = [field.name for field in dataclasses.fields(HumanFactors)]
    checks.known_names("way of a person", table, names)
    shares = {key: parsing.ratio(one) for key, one in table.items() if isinstance(one, str)}
    read: dict[str, Any] = table | {key: one for key, one in shares.items() if one is not None}
    return HumanFactors(**read)


def _checked_side_count(table: Any) -> SideCount:
    if not isinstance(table, dict) or table.keys() != {"cards", "bet"}:
        raise ValueError('side_count must be a table of two lines, such as cards = "A" and bet = 2')
    given = table["cards"] if isinstance(table["cards"], list) else [table["cards"]]
    words = re.findall(r"\w+", parsing.plain(" ".join(map(str, given))))
    unknown = [word for word in words if word not in (*_SIDE_VALUES, "and")]
    if unknown or not (values := {_SIDE_VALUES[word] for word in words if word != "and"}):
        raise ValueError(
            'a side count\'s cards must be such as "A", "aces" or "7 8"; got '
            + checks.shown(table["cards"])
        )
    bet = checks.whole_number("a side count's bet", table["bet"], -HEAVIEST_WEIGHT, HEAVIEST_WEIGHT)
    return SideCount(tuple(sorted(values)), bet)


def _checked_side_bet_count(
    fields: dict[str, Any], own: Settings | None, settings: Settings
) -> SideBetCount | None:
    """It is left out at a table that does not offer the bet that the file names."""
    if (table := fields.get("side_bet_count")) is None:
        return None
    if not isinstance(table, dict) or table.keys() - {"direction"} != {"tags", "trigger"}:
        raise ValueError("side_bet_count must be a table with tags, for A to T, and a trigger")
    rules = own.rules if own and own.rules.side_bet else settings.rules
    if rules.offered is None:
        raise ValueError("side_bet_count is for a side bet; name it as side_bet, under [rules]")
    with errors_prefixed("side_bet_count"):
        system = count_system(checked_count(table["tags"])).for_deck(rules.one_deck)
        if system.red_sevens_only or len(set(system.tags)) == 1:
            raise ValueError("give ten tags, for A to T, that are not all the same")
        effects = by_value(removal_effects(odds_at(rules), rules), rules.one_deck)
        direction = checks.one_of(
            "direction", table.get("direction", direction_of(system, effects)), (1, -1)
        )
        trigger = checks.number("trigger", table["trigger"], -1000, 1000)
    if rules.side_bet != settings.rules.side_bet:
        notice(f"side_bet_count is for {rules.offered.name}, and is left out here")
        return None
    if not system.balanced:
        notice(
            f"side_bet_count's tags add up to {system.imbalance:+g} in a deck, so its trigger is "
            "a running count"
        )
    return SideBetCount(system, direction, trigger)


def _checked_wonging(fields: dict[str, Any], settings: Settings) -> Wonging:
    wonging = checked_wonging(fields.get("enter"), fields.get("leave"), settings)
    if wonging.comes_and_goes and (settings.bets[0] or "ramp" not in fields):
        raise ValueError("enter and leave need a ramp, and 0 among the bets")
    return wonging


def _beside(path: Path, key: str, other: object) -> Path:
    if not isinstance(other, str) or not other.isprintable() or len(other) > 255:
        raise ValueError(f"{key} must be a file's name in quotes; got {checks.shown(other)}")
    return path.parent / other


def _checked_ramp(table: Any, bets: tuple[float, ...], stakes: Stakes | None) -> Ramp:
    """In units. An amount with a currency's sign is in money."""
    if not isinstance(table, dict) or any(isinstance(bet, dict) for bet in table.values()):
        raise ValueError("ramp must be a table of lines such as 2 = 4, for whole count = bet")
    unit, ramp = stakes.unit if stakes else 1, dict[int, RampStep]()
    in_money = any(map(parsing.currency, table.values()))
    for key, bet in table.items():
        number = LOWEST_COUNT if key.lower() == LOWER else parsing.decimal(key.removesuffix("+"))
        count = checks.whole_number("a ramp's count", key if number is None else number, *_COUNTS)
        if count in ramp:
            raise ValueError(f"the ramp has two bets for a count of {count:+}")
        several = re.fullmatch(_SEVERAL, parsing.plain(bet)) if isinstance(bet, str) else None
        amount = checks.number(f"the bet at {key}", _number(several[2] if several else bet), 0)
        if in_money and amount and unit != 1 and not parsing.currency(bet):
            raise ValueError(
                f"the bet at {key} could be in money, as the others are, or in units of {unit:g}; "
                f'write it with its sign, as in "{parsing.currency(*table.values())}{amount:g}"'
            )
        amount /= unit if in_money else 1
        amount = next((float(one) for one in bets if math.isclose(one, amount)), amount)
        hands = (_NUMBERS.get(several[1]) or int(several[1])) if several else None
        ramp[count] = RampStep(amount, hands)
    return Ramp(ramp)

"""A counter as files that a person can edit, and that read back as the same counter."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files.counters import LOWER, STAKES, VERSION
from blackjack_agents.indices import IndexPlay
from blackjack_agents.players.chart_agent import counter_s_chart
from blackjack_agents.ramp import Ramp, RampStep
from blackjack_agents.side_bet_count import SideBetCount
from blackjack_agents.side_count import SideCount
from blackjack_agents.stakes import IN_UNITS, LIMITS, Stakes, table_bets
from blackjack_env.game.chart import UPCARDS, Chart, as_codes, value_name
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import COUNTING, Settings
from blackjack_env.kernel.codes import LOWEST_COUNT

COUNTER, CHART, INDICES = FILES = "counter.toml", "chart.csv", "indices.csv"
_POINT_NOUGHT = r"\.0(?!\d)"
"""The end of a whole number that is written as a real, such as 2.0."""


def chart_csv(chart: Chart, rules: Rules) -> str:
    """The chart as CSV text, with a row for each hand and a column for each upcard."""
    rows = [[name, *codes.values()] for name, codes in as_codes(chart, rules).items()]
    return _as_csv([["hand", *map(value_name, UPCARDS)], *rows])


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def index_record(play: IndexPlay, side: SideCount | None = None) -> dict[str, object]:
    return {
        "hand": play.hand,
        "upcard": value_name(play.upcard),
        "index": play.count,
        "at_or_above": play.at_or_above.name.lower(),
        "below": play.below.name.lower(),
    } | ({"side": side.weight_for(play)} if side else {})


def counter_files(
    agent: Agent, remarks: Iterable[str] = (), stakes: Stakes = IN_UNITS
) -> dict[str, str]:
    """By name. The counter's own file comes last, so that it is never there without the others."""
    counter, bettor = counter_s_chart(agent).as_allowed(), agent.parts.bettor
    settings, side, wonging = bettor.settings, bettor.side_count, bettor.wonging
    files = {CHART: chart_csv(counter.chart, settings.rules)}
    if counter.indices:
        records = [index_record(play, side) for play in counter.indices]
        files[INDICES] = _as_csv([records[0], *(record.values() for record in records)])
    fields: dict[str, object] = {"version": VERSION}
    fields |= {name: getattr(settings, name) for name in COUNTING}
    fields |= _money(settings, stakes) | {"hands": settings.hands}
    fields |= {"chart": CHART, "indices": INDICES if counter.indices else "none"}
    if wonging.comes_and_goes:
        fields |= {name: at for name, at in wonging._asdict().items() if at is not None}
    ramp = Ramp({LOWEST_COUNT: settings.smallest_bet}) if bettor.ramp is None else bettor.ramp
    steps = {
        LOWER if count == LOWEST_COUNT else count: _step(step, stakes)
        for count, step in ramp.from_the_lowest(settings).steps.items()
    }
    errors = agent.parts.errors
    person = {name: one for name, one in vars(errors).items() if one} if errors else {}
    lines = [
        *(f"# {remark}" for remark in remarks),
        *_assignments(fields.items()),
        *(_side_count_lines(side) if side else ()),
        *(_side_bet_count_lines(counter.side_bet_count) if counter.side_bet_count else ()),
        "\n[ramp]  # count = bet, from that count up; 0 is to watch",
        *_assignments(steps.items()),
        *(("\n[person]", *_assignments(person.items())) if person else ()),
        "\n[rules]",
        *_assignments(settings.rules.as_written().items()),
    ]
    return files | {COUNTER: "\n".join(lines) + "\n"}


def _side_count_lines(side: SideCount) -> list[str]:
    heading = "\n[side_count]  # each surplus card unseen adds so much to the count for a bet"
    cards = " ".join(map(value_name, side.values))
    return [heading, *_assignments({"cards": cards, "bet": side.bet}.items())]


def _side_bet_count_lines(count: SideBetCount) -> list[str]:
    heading = "\n[side_bet_count]  # tags for A to T; a direction of -1 bets at the trigger or less"
    fields = {"tags": count.system.tags, "trigger": count.trigger, "direction": count.direction}
    return [heading, *_assignments(fields.items())]


def _money(settings: Settings, stakes: Stakes) -> dict[str, object]:
    """The stakes that were given, and the table's bets: as limits, if those say the same."""
    given = {name: getattr(stakes, name) for name in STAKES}
    fields = {name: value for name, value in given.items() if value not in (None, "")}
    if not stakes.currency:
        del fields["unit"]
    bets = tuple(filter(None, settings.bets))
    if stakes.currency and len(bets) > 2:
        amounts = bets[0], bets[-1], min(high - low for low, high in itertools.pairwise(bets))
        limits = {
            name: round(bet * stakes.unit, 6) for name, bet in zip(LIMITS, amounts, strict=True)
        }
        if all(limits.values()) and table_bets(bets, stakes.unit, **limits) == bets:
            return fields | limits
    return fields | {"bets": settings.bets}


def _step(step: RampStep, stakes: Stakes) -> object:
    """A fourth decimal is added to three, which could be taken for a mark of thousands."""
    if not (step.bet and (step.hands or stakes.currency)):
        return step.bet
    amount = re.sub(r"(\.\d{3})$", r"\g<1>0", f"{step.bet * stakes.unit:.12g}")
    return (f"{step.hands} hands of " if step.hands else "") + stakes.currency + amount


def _assignments(items: Iterable[tuple[object, object]]) -> list[str]:
    """JSON writes these values as TOML does."""
    return [
        f"{key} = {re.sub(_POINT_NOUGHT, '', json.dumps(value, ensure_ascii=False))}"
        for key, value in items
    ]

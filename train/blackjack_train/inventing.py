"""Inventing a count, from training to the files and the card."""

import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, cast

from blackjack_agents.agent import Agent, TrainedAgent
from blackjack_agents.indices import call_for_the_same_plays
from blackjack_agents.invention.counter_design import Invention
from blackjack_agents.loading import before_the_table_is_known, load
from blackjack_agents.players.learned.table_agent import hand_table_of
from blackjack_agents.simulation.progress import Progress
from blackjack_agents.stakes import IN_UNITS, Stakes
from blackjack_env.game.descriptions import rules_in_words
from blackjack_env.game.settings import HIGHEST_TAG, TABLE_KEYWORDS, Settings
from blackjack_env.kernel.codes import Job
from blackjack_env.support import checks
from blackjack_train.report.counter_folder import as_printed, check_folder, write_counter
from blackjack_train.training.api import train

FEWEST_CARDS_DEALT = 10
"""A table that deals fewer between shuffles has nothing to count."""
NAME = "invented"


class Invented(NamedTuple):
    counter: Agent
    unsimplified: list[Agent]
    """The same count before each step that made it easier to learn."""
    learned_from: str


def invent(
    level: int,
    out: str | os.PathLike[str] | None = None,
    *,
    source: Any = None,
    indices: int | None = None,
    groups: int | None = None,
    side_count: bool = False,
    seed: int = 0,
    steps: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **table: Any,
) -> Agent:
    """A counter whose whole tags, chart and indices all come from an agent's learned values.

    Args:
        level: the largest tag, from 1 to 6.
        out: a folder for `counter.toml`, its chart and indices, and `card.pdf`.
        source: a table of hands that sees the cards or the composition, such as "dqn-cards".
            Without one, `dqn-cards` is trained for `steps`.
        indices: keep only so many of the most valuable.
        groups: round the indices to so many different counts.
        side_count: search for a side count too, for the bets and the plays where it pays most.
        seed: for the training, and for the shoes that the counter is fitted on.
        steps: to train for, without a source; by default 60 million.
        overwrite: replace a counter that is already in `out`.
        progress: called with the training steps taken, and the steps in all.
        table: the rules and the bets; by default the source's.
    """
    folder = None if out is None else Path(out)
    if folder:
        check_folder(folder, overwrite)
    invented = invention(level, source, indices, groups, side_count, seed, steps, progress, table)
    if folder:
        write_invented(invented, folder, overwrite, keeps_all=indices is not None)
    return invented.counter


def invention(
    level: int,
    source: Any,
    indices: int | None,
    groups: int | None,
    side_count: bool,
    seed: int,
    steps: int | None,
    progress: Progress | None,
    table: dict[str, Any],
) -> Invented:
    checks.whole_number("level", level, 1, HIGHEST_TAG)
    checks.whole_number("seed", seed, 0)
    checks.flag("side_count", side_count)
    checks.known_names("setting", table, sorted(TABLE_KEYWORDS))
    for name, most, least in (("indices", indices, 0), ("groups", groups, 1)):
        if most is not None:
            checks.whole_number(name, most, least)
    if source is not None and steps is not None:
        raise ValueError("steps is for training, which a source needs none of; leave one out")
    Settings().changed(**before_the_table_is_known(table)).rules.refuse_a_side_bet("invent")
    agent = _train(seed, steps, progress, table) if source is None else _source_at(source, table)
    agent = agent.without_tally()
    hands = hand_table_of(agent) if isinstance(agent, TrainedAgent) else None
    if (
        hands is None
        or hands.settings.observation != "composition"
        or agent.parts.bettor.origin.job != Job.BET_AND_PLAY
    ):
        raise ValueError(
            f"{agent.name} has no effects of removal to make a count of; use a TableDQN agent "
            "that sees the cards or the composition, such as dqn-cards or a run of it"
        )
    agent.settings.rules.refuse_a_side_bet("invent")
    _check_countable(agent.settings)

    found, counters = Invention.of(agent, hands, level, seed, side_count), []
    if indices is not None or groups is not None:
        counters.append(found.counter("all its indices"))
    if indices is not None and groups is not None:
        counters.append(found.counter(f"{indices} indices, ungrouped", indices))
    reward = cast(TrainedAgent, agent).training.get("settings", {}).get("reward")
    teachers = {"payout": "wins and losses alone", "luck-adjusted": "the luck-adjusted reward"}
    return Invented(found.counter(NAME, indices, groups), counters, teachers.get(reward, "reward"))


def write_invented(
    invented: Invented, folder: Path, overwrite: bool, keeps_all: bool, stakes: Stakes = IN_UNITS
) -> None:
    remark = (
        f"Its count and plays were invented by an agent that learned from {invented.learned_from}."
    )
    printed = as_printed(invented.counter, keeps_all)
    write_counter(invented.counter, printed, folder, overwrite, [remark], stakes)


def _source_at(source: Any, table: dict[str, Any]) -> Agent:
    """The source at this table. Its values hold at any depth, but not under other rules."""
    agent = load(source)
    own = (agent.trained_at if isinstance(agent, TrainedAgent) else agent.settings).rules
    if not call_for_the_same_plays(own, agent.settings.changed(**table).rules):
        raise ValueError(
            f"{agent.name} learned its plays at {rules_in_words(own)}, and they would be wrong "
            "here; leave the source (--from) out, and one is trained at this table"
        )
    return load(agent, **table)


def _check_countable(settings: Settings) -> None:
    if settings.rules.cut_card < settings.rules.burn_cards + FEWEST_CARDS_DEALT:
        raise ValueError(
            "this table shuffles after every round or two, so there is nothing to count"
        )


def _train(seed: int, steps: int | None, progress: Progress | None, table: dict[str, Any]) -> Agent:
    _check_countable(Settings().changed(**table))
    with tempfile.TemporaryDirectory() as scratch:
        return train("dqn-cards", scratch, seed, steps=steps, progress=progress, **table)

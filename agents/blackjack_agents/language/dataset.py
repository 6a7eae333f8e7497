"""Questions to learn from, by default none of which is among those of the grade."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from blackjack_agents.language.grading import fixed_questions
from blackjack_agents.language.questions import PARTS, Question, Walk, checked_parts
from blackjack_env.game.rules import RULE_NAMES, Rules
from blackjack_env.support import checks
from blackjack_env.support.seeds import Purpose, derive_seed

PLAYS_TO_A_BET = 400
"""A bet's exact value takes as long as hundreds of plays', so beside those it is asked seldom.

Each part that asks for plays gives so many questions for each bet.
"""

MOST_PASSED_OVER = 100_000
"""After so many of the grade's own questions in a row, a table is taken to have no others."""


def dataset(
    questions: int,
    seed: int = 0,
    parts: Sequence[str] | None = None,
    keep_graded: bool = False,
    **keywords: Any,
) -> Iterator[Question]:
    """Decisions from real play, one by one, each with the exact value of every legal move.

    Each has `part`, `prompt`, `values`, `best`, `rules`, `observation` and `version`.

    Args:
        questions: how many.
        seed: chooses the shoes.
        parts: as for `grade`.
        keep_graded: keep the decisions that the grade asks too. The questions then come just as
            often as in real play, but a model that learns from them cannot be graded fairly.
        keywords: for the text environment, in place of each part's own.
    """
    checks.whole_number("questions", questions, 1, 10**12)
    chosen = checked_parts(parts)
    Rules.of(
        keywords.get("rules"), **{key: keywords[key] for key in RULE_NAMES if key in keywords}
    ).refuse_a_side_bet("dataset")
    seeds = {part: derive_seed(seed, Purpose.DATASET, at) for at, part in enumerate(PARTS)}
    stream = _all if checks.flag("keep_graded", keep_graded) else _not_in_the_grade
    streams = {part: stream(Walk(part, seeds[part], keywords)) for part in chosen}
    plays = [streams[part] for part in chosen if not PARTS[part].asks_for_bets]
    bets = [streams[part] for part in chosen if PARTS[part].asks_for_bets]
    one_turn = plays + bets + plays * (PLAYS_TO_A_BET - 1)
    return map(next, itertools.islice(itertools.cycle(one_turn), questions))


def _all(walk: Walk) -> Iterator[Question]:
    return map(Walk.question, walk.decisions())


def _not_in_the_grade(walk: Walk) -> Iterator[Question]:
    """The same decision is the same question, even if another `observation` rewords it."""
    graded = [drawn.question for part in fixed_questions().values() for drawn in part]
    prompts, decisions = {one.prompt for one in graded}, set(map(_decision, graded))
    passed_over = 0
    for _ in walk.decisions():
        question = None if walk.prompt in prompts else walk.question()
        if question and _decision(question) not in decisions:
            passed_over = 0
            yield question
        elif (passed_over := passed_over + 1) > MOST_PASSED_OVER:
            raise ValueError(f"at this table, {walk.part} has only the grade's own questions")


def _decision(question: Question) -> tuple[object, ...]:
    """How deep the shoe is dealt changes no answer."""
    rules = [rule for rule in question.rules.items() if rule[0] != "penetration"]
    return *rules, *question.observation

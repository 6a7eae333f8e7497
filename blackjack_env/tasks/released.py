"""The tasks. A released one never changes; a new one gets a new name."""

import dataclasses
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from blackjack_env.tasks.task import CONTROL, Baseline, Task

_FULL = "CountingBlackjack-v1"
_PLAY = "CountingBlackjackPlay-v1"
_BET = "CountingBlackjackBet-v1"
_BETS = (1, 12)  # the win is linear in the bet, so the best is the smallest or the largest
_STEPS = 5_000_000
_SMALL_BUDGET = 1_000_000

_BASIC = Baseline("basic", -0.00355, 0.00003)
_BASIC_ON_TRIPS = Baseline("basic", -0.00357, 0.00003)

_FIRST_SIX = (
    Task(
        "play-v1",
        "playing the cards, from a fresh shoe",
        _PLAY,
        {"observation": "composition", "penetration": 0},
        _STEPS,
        Baseline("dealer", -0.05678, 0.00003),
        Baseline("basic", -0.003335, 0.000003),
        Baseline("optimal", -0.003303, 0),
        exact=True,
        family="playing",
    ),
    Task(
        "bet-v1",
        "betting on a count",
        _BET,
        {"observation": "count", "bets": _BETS},
        _STEPS,
        _BASIC,
        _BASIC,
        Baseline("bold-basic-count", 0.0314, 0.0002),
        family="betting",
    ),
    Task(
        "count-v1",
        "betting and playing on a count",
        _FULL,
        {"observation": "count", "bets": _BETS},
        _STEPS,
        _BASIC,
        _BASIC,
        Baseline("bold-count", 0.0390, 0.0002),
        family="both",
    ),
    Task(
        "composition-v1",
        "betting and playing on the share of every rank",
        _FULL,
        {"observation": "composition", "bets": _BETS},
        _STEPS,
        _BASIC,
        _BASIC,
        Baseline("bold-composition", 0.0487, 0.0002),
        family="both",
    ),
    Task(
        "memory-v1",
        "betting from memory, with only the cards shown",
        _BET,
        {"observation": "cards", "episode": "shoe", "bets": _BETS},
        _STEPS,
        _BASIC,
        _BASIC,
        Baseline("bold-basic-composition", 0.0333, 0.0002),
        no_memory=Baseline("bold-basic-cards", -0.00309, 0.00007),
        twin="memory-shown-v1",
        family="memory",
    ),
    Task(
        "bankroll-v1",
        "betting money that can be lost",
        _BET,
        {"observation": "count", "episode": "trip", "bankroll": 100, "max_rounds": 1000},
        _STEPS,
        _BASIC_ON_TRIPS,
        _BASIC_ON_TRIPS,
        Baseline("bold-basic-count", 0.0169, 0.0002),
        family="betting",
    ),
)


def _memory_task(
    name: str, decks: int, basic: Baseline, no_memory: Baseline, best: Baseline
) -> Task:
    """`memory-v1` with fewer decks, so that each card matters more, and there are fewer of them."""
    return Task(
        f"memory-{name}-v1",
        f"betting from memory of {decks * 52} cards",
        _BET,
        {"observation": "cards", "episode": "shoe", "bets": _BETS, "decks": decks},
        _SMALL_BUDGET,
        # Where basic strategy wins, the best constant bet is the largest.
        Baseline("flat-12", 12 * basic.win, 12 * basic.se) if basic.win > 0 else basic,
        basic,
        best,
        no_memory=no_memory,
        twin=f"memory-{name}-shown-v1",
        family="memory",
    )


def _twin_of(rung: Task) -> Task:
    return dataclasses.replace(
        rung,
        name=str(rung.twin),
        tests=f"{rung.name}, with the composition shown",
        _keywords=rung.keywords | {"observation": "composition"},
        no_memory=None,
        twin=None,
        family=CONTROL,
    )


_EASIER_MEMORY_TASKS = (
    _memory_task(
        "1deck",
        1,
        Baseline("basic", 0.00033, 0.00006),
        Baseline("bold-basic-cards", 0.0477, 0.0006),
        Baseline("bold-basic-composition", 0.1175, 0.0005),
    ),
    _memory_task(
        "2decks",
        2,
        Baseline("basic", -0.00209, 0.00004),
        Baseline("bold-basic-cards", 0.0133, 0.0003),
        Baseline("bold-basic-composition", 0.0767, 0.0003),
    ),
)
_TWINS = tuple(_twin_of(task) for task in (*_EASIER_MEMORY_TASKS, *_FIRST_SIX) if task.twin)

_RULE_CHANGES = {
    "decks": 2,
    "hit_soft_17": True,
    "double_after_split": False,
    "surrender": "none",
    "hole_card": "none",
    "charlie": 5,
    "dealer_22_pushes": True,
}


def _games(patterns: str) -> tuple[dict[str, Any], ...]:
    """Rules from words of seven bits, in which a 1 makes that one of _RULE_CHANGES."""
    return tuple(
        {"penetration": 0}
        | dict(change for change, bit in zip(_RULE_CHANGES.items(), word, strict=True) if int(bit))
        for word in patterns.split()
    )


# These eight are an orthogonal array: any two rules take each pair of values twice.
_HELD_OUT_GAMES = _games("0001000 0010110 0100101 0111011 1000011 1011101 1101110 1110000")
# These were drawn at random from the other 120.
_TRAINING_GAMES = _games("""
    0000000 0000001 0000011 0000111 0010010 0010111 0011010 0011110
    0100000 0101111 0110001 0110101 0111101 0111111 1000001 1000100
    1000101 1000111 1001111 1010000 1010100 1011011 1011111 1100001
    1100111 1101001 1101010 1101101 1110001 1111011 1111100 1111110
""")

_TRANSFER = Task(
    "transfer-v1",
    "playing the cards under rules that training never met together",
    _PLAY,
    {
        "observation": "composition",
        "observe_rules": True,
        "rules": list(_TRAINING_GAMES),
        "sample_rules": True,
    },
    2 * _SMALL_BUDGET,
    Baseline("dealer", -0.07619, 0.00003),
    Baseline("basic", -0.03422, 0.00001),
    Baseline("optimal", -0.030282, 0),
    exact=True,
    _held_out=_HELD_OUT_GAMES,
    family="transfer",
)

_SURVIVAL = Task(
    "survival-v1",
    "turning 200 into 300 before ruin, in a game that the house wins",
    _BET,
    {
        "observation": "basic",
        "rules": {
            "penetration": 0,
            "blackjack_pays": 1.2,
            "hit_soft_17": True,
            "surrender": "none",
        },
        "bets": (5, 25, 50, 75, 100, 125, 150, 175, 200),
        "episode": "trip",
        "bankroll": 200,
        "goal": 300,
        "max_rounds": 10_000,
        "reward": "goal",
    },
    _SMALL_BUDGET,
    Baseline("flat-50", 0.619168, 0.000112),
    Baseline("basic", 0.445, 0.0014),
    Baseline("best-for-goal", 0.63739, 0.00002),
    exact=True,
    family="survival",
    is_default=False,
)

_HARD_SURVIVAL = Task(
    "survival-v2",
    "turning 230 into 320 before ruin, in a game so bad that each bet must suit the money",
    _BET,
    _SURVIVAL.keywords
    | {
        "rules": _SURVIVAL.keywords["rules"] | {"blackjack_pays": 1, "dealer_22_pushes": True},
        "bets": (10, 20, 40, 80, 160),
        "bankroll": 230,
        "goal": 320,
    },
    _SMALL_BUDGET,
    Baseline("flat-160", 0.51026, 0.00003),
    Baseline("basic", 0.209, 0.0012),
    Baseline("best-for-goal", 0.62798, 0.00004),
    exact=True,
    family="survival",
)

_NOISE_TASKS = tuple(
    dataclasses.replace(
        _FIRST_SIX[0],
        name=f"noise-{name}-v1",
        tests=f"playing the cards, with {words} of their luck in the reward",
        _keywords={"observation": "basic", "penetration": 0, "noise": noise},
        steps=_SMALL_BUDGET,
    )
    for name, words, noise in (("full", "all", 1.0), ("half", "half", 0.5), ("none", "none", 0.0))
)

_SIDE_BET = Task(
    "side-bet-v1",
    "making 21+3 from memory, when the suits are lopsided, which no running sum shows",
    _FULL,
    {
        "observation": "cards",
        "episode": "shoe",
        "bets": (1,),
        "side_bet": "21+3",
        "side_stake": 100,
    },
    _STEPS,
    _BASIC,
    _BASIC,
    Baseline("perfect-side-bets", 0.1123, 0.0017),
    family="memory",
)

TASKS: Mapping[str, Task] = MappingProxyType(
    {
        task.name: task
        for task in (
            *_FIRST_SIX,
            *_EASIER_MEMORY_TASKS,
            *_TWINS,
            _TRANSFER,
            _SURVIVAL,
            _HARD_SURVIVAL,
            *_NOISE_TASKS,
            _SIDE_BET,
        )
    }
)
"""The benchmark's tasks by name. `task.make()` and `task.make_vec(n)` give their environments."""

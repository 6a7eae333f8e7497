"""Dicts and arrays of actions or of their values, as tabular learners keep them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from blackjack_env.internals.codes import Action
from blackjack_env.support import checks
from blackjack_env.support.files import array_from_bytes, errors_replaced, read_bytes
from blackjack_env.tuple_env import MOVES, Hand

LOWEST_IN_SUTTON_AND_BARTO = 12
"""Their tables leave out the totals below this, since those cannot bust and are always hit."""

_ARRAY = "indexed by the total, the dealer's card and the usable ace, as in (32, 11, 2)"


def from_dict(table: Mapping[Any, Any], width: int) -> Callable[[Hand], Any]:
    """Keys are observations of `width` numbers, or such an observation and an action."""
    entries: dict[Hand, Any] = {}
    for key, entry in table.items():
        if isinstance(key, tuple) and len(key) == 2 and isinstance(key[0], tuple):
            key = (*key[0], key[1])
        if not isinstance(key, tuple) or len(key) not in (width, width + 1):
            raise _wrong_key(key, width)
        if len(key) == width:
            entries[key] = entry
        elif key[-1] in (0, 1) and np.ndim(entry) == 0:
            entries.setdefault(key[:-1], {})[key[-1]] = entry
        else:
            raise _wrong_key(key, width)
    if not entries:
        raise ValueError("the dict is empty; train it first")
    default = _default_of(table)
    by_action = any(key not in table for key in entries)
    leaves_out_low_totals = min(entries)[0] >= LOWEST_IN_SUTTON_AND_BARTO

    def action(hand: Hand) -> Any:
        if leaves_out_low_totals and hand[0] < LOWEST_IN_SUTTON_AND_BARTO:
            return Action.HIT.value
        entry = entries.get(hand, {} if by_action else default)
        if isinstance(entry, Mapping):
            usual = default if by_action else _default_of(entry)
            entry = [entry.get(move, usual) for move in range(MOVES)]
        if entry is None or (isinstance(entry, list) and None in entry):
            raise ValueError(
                f"the dict has no whole entry for {hand}; pass a defaultdict, or a function that "
                "says what to do there"
            )
        return entry if np.size(entry) == 1 else _greedy(entry, hand)

    return action


def _default_of(table: Mapping[Any, Any]) -> Any:
    has_one = isinstance(table, defaultdict) and table.default_factory
    return has_one() if has_one else None


def _wrong_key(key: object, width: int) -> ValueError:
    return ValueError(
        f"a key must be an observation of {width} numbers, perhaps with an action; got "
        f"{checks.shown(key)}. Check env_id= and observation="
    )


def from_array(given: Any) -> Callable[[Hand], Any]:
    """Any size will do, so long as each total and each dealer's card is its own index."""
    with errors_replaced(f"{checks.shown(given)} is no function, dict, array or model"):
        table = np.array(given, float)
    shape = table.shape
    is_by_hand = len(shape) >= 3 and shape[0] >= 22 and shape[1:3] == (11, 2)
    if not is_by_hand or shape[3:] not in ((), (MOVES,)):
        raise ValueError(
            f"an array must be {_ARRAY}, and perhaps then by the action; got {shape}. If it is "
            "laid out otherwise, pass a function of the tuple that looks each hand up"
        )
    if table.ndim == 3:
        return lambda hand: table[hand]
    return lambda hand: _greedy(table[hand], hand)


def _greedy(values: Any, hand: Hand) -> int:
    """A tie stands, as with `np.argmax`."""
    if np.shape(values) != (MOVES,) or np.asarray(values).dtype.kind not in "biuf":
        raise ValueError(
            f"{hand} needs an action, or the values of two; got {checks.shown(values)}"
        )
    if np.isnan(values).any():
        raise ValueError(f"a value for {hand} is NaN; has the learner diverged?")
    return int(np.argmax(values))


def read_array(path: Path) -> Any:
    """An `.npy` file. It is never unpickled."""
    stored = read_bytes(path)
    problem = f"{path} is damaged, or is not an array of numbers {_ARRAY}"
    with errors_replaced(f"{problem}; if it holds a dict, load that and pass it"):
        return array_from_bytes(stored)

"""Checks on what users pass in. Each error names the setting and says what is allowed."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

Choice = TypeVar("Choice")


def whole_number(name: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"{low} or more" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be a whole number, {span}; got {value!r}")
    return int(value)


def number(name: str, value: object, low: float, high: float = math.inf, ends: str = "[]") -> float:
    """A finite number in a range. `ends` says which ends belong to it: "[)" leaves out `high`."""
    if isinstance(value, Real) and not isinstance(value, bool) and -1e300 < value < 1e300:  # type: ignore[operator]
        amount = float(value)
        above = amount >= low if ends[0] == "[" else amount > low
        if above and (amount <= high if ends[1] == "]" else amount < high):
            return amount
    span = f"{'at least' if ends[0] == '[' else 'above'} {low:g}"
    if high != math.inf:
        span += f" and {'at most' if ends[1] == ']' else 'below'} {high:g}"
    raise ValueError(f"{name} must be a number, {span}; got {value!r}")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be true or false; got {value!r}")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[Choice]) -> Choice:
    if isinstance(value, str | Real) and not isinstance(value, bool):
        for choice in choices:
            if choice == value:
                return choice
    listed = ", ".join(map(repr, choices))
    raise ValueError(f"{name} must be one of {listed}; got {value!r}{hint(value, choices)}")


def known_names(kind: str, names: Iterable[Any], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(
                f"unknown {kind} {name!r}{hint(name, known)}; the choices are {', '.join(known)}"
            )


def listed(name: str, value: object, example: str) -> list[Any]:
    if not isinstance(value, list | tuple | range | np.ndarray) or getattr(value, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a list of numbers, such as {example}; got {value!r}")
    return list(value)


def hint(value: object, choices: Iterable[object]) -> str:
    """A suggestion for a misspelling, or nothing."""
    close = difflib.get_close_matches(str(value).lower(), [str(choice) for choice in choices], 1)
    if not close or not isinstance(value, str):
        return ""
    return " (without quotes?)" if close[0] == value else f" (did you mean {close[0]!r}?)"

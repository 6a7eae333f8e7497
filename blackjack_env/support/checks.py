"""Checks on what users pass in. Each error names the setting and says what is allowed."""

import difflib
import math
import re
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

Choice = TypeVar("Choice")


def whole_number(name: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"{low} or more" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be a whole number, {span}; got {shown(value)}")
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
    percent = high == 1 and isinstance(value, int | float) and 1 < value < 100
    mend = f" (did you mean {value}%?)" if percent else ""
    raise ValueError(f"{name} must be a number, {span}; got {shown(value)}{mend}")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be true or false; got {shown(value)}")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[Choice]) -> Choice:
    if isinstance(value, str | Real) and not isinstance(value, bool):
        for choice in choices:
            if choice == value or (isinstance(choice, str) and squeezed(choice) == squeezed(value)):
                return choice
    listed = ", ".join(map(repr, choices))
    raise ValueError(f"{name} must be one of {listed}; got {shown(value)}{hint(value, choices)}")


def squeezed(name: object) -> str:
    """Without the capitals and spaces that a name may be typed with."""
    return re.sub(r"[\s_]+", "-", name.strip().lower()) if isinstance(name, str) else ""


def shown(value: object) -> str:
    """Its repr, cut to a length that fits in a message."""
    huge = isinstance(value, int) and abs(value) > 10**40
    text = "a number of over 40 digits" if huge else repr(value)
    return text if len(text) < 200 else f"{text[:200]}..."


def known_names(kind: str, names: Iterable[Any], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(
                f"unknown {kind} {shown(name)}{hint(name, known)}; "
                f"the choices are {', '.join(known)}"
            )


def listed(name: str, value: object, example: str) -> list[Any]:
    if not isinstance(value, list | tuple | range | np.ndarray) or getattr(value, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a list of numbers, such as {example}; got {shown(value)}")
    return list(value)


def hint(value: object, choices: Iterable[object]) -> str:
    """A suggestion for a misspelling, or nothing."""
    if not isinstance(value, str):
        return ""
    close = difflib.get_close_matches(
        str(value).lower()[:100], [str(choice) for choice in choices], 1
    )
    if not close:
        return ""
    return " (without quotes?)" if close[0] == value else f" (did you mean {close[0]!r}?)"

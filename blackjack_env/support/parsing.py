"""Numbers as people type them, in flags and files alike.

Each reader gives None for text that is no such number, and raises an error for one that could mean
two things.
"""

import math
import re
import unicodedata

from blackjack_env.support.checks import shown

_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}
_DECIMAL = r"[-+]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:e[-+]?\d{1,3})?"
_MOST_BETS = 128
_PLAIN = {
    **dict.fromkeys((0x2010, 0x2011, 0x2012, 0x2013, 0x2014, 0x2212), "-"),
    **dict.fromkeys((0x200B, 0xFEFF), ""),
    0x2019: "'",
    0x2044: "/",
    0x2264: "<=",
    0x2265: ">=",
}


def plain(text: str) -> str:
    """In lower case, with spaces, dashes and the like made plain."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().translate(_PLAIN).split())


def decimal(text: str) -> float | None:
    """With a decimal point or, where it cannot be marking thousands, a decimal comma.

    >>> decimal("+2.5"), decimal("0,75"), decimal("two")
    (2.5, 0.75, None)
    """
    text = re.sub(r"^([-+]?\d+),(\d\d?)$", r"\1.\2", plain(text))
    number = float(text) if re.fullmatch(_DECIMAL, text) else math.inf
    return (
        (int(text) if text.lstrip("+-").isdecimal() else number) if math.isfinite(number) else None
    )


def amount(text: str) -> float | None:
    """Money, or a number of things.

    >>> amount("$25"), amount("20k"), amount("20,000"), amount("1e7")
    (25, 20000, 20000, 10000000)
    """
    bare = re.sub(r"^[$€£¥] ?| ?[$€£¥]$", "", plain(text)).replace("_", "")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", bare):
        thousands, fraction = bare.replace(".", ""), f"{float(bare):g}"
        raise ValueError(
            f"{shown(text)} could be {thousands} or {fraction}; write {thousands} or {bare}0"
        )
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}([, '])\d{3}(\1\d{3})*(\.\d+)?[kmb]?", bare):
        bare = re.sub("[, ']", "", bare)
    scale = _SCALES.get(bare[-1:])
    number = decimal(bare[:-1] if scale else bare)
    if number is None:
        return None
    number = round(number * scale, 6) if scale else number
    return int(number) if math.isfinite(number) and number == int(number) else number


def ratio(text: str) -> float | None:
    """A share, or odds.

    >>> ratio("75%"), ratio("4.5/6"), ratio("6:5"), ratio("3 to 2")
    (0.75, 0.75, 1.2, 1.5)
    """
    text = plain(text)
    top, *under = [text[:-1], "100"] if text.endswith("%") else re.split("[/:]|-?to-?", text)
    above, below = decimal(top), decimal(under[0]) if len(under) == 1 else None
    if not under:
        return above
    return above / below if above is not None and below else None


def amounts(text: str) -> list[float] | None:
    """A list, or a spread in steps of its smallest bet.

    >>> amounts("$25, $50"), amounts("25-100"), amounts("0, 1 to 3")
    ([25, 50], [25, 50, 75, 100], [0, 1, 2, 3])
    """
    bare = re.sub(r"[$€£¥[\]()]", "", plain(text))
    bare = re.sub(r" *(?:(?<=[\dkm.]) ?-|to|\.\.|:) *", ":", bare)
    if re.search(r"\d,\d\d\d\b" if ":" in bare else r"\d,0\d\d\b", bare):
        raise ValueError(
            f"commas in {shown(text)} could part amounts or mark thousands; write 1000 or 1k"
        )
    listed: list[float] = []
    for part in filter(None, re.split("[,; ]+", bare)):
        ends = [amount(end) for end in part.split(":")]
        low, high = ends[0], ends[-1]
        if low is None or high is None or len(ends) > 2:
            return None
        listed += _spread(low, high) if len(ends) == 2 else [low]
    return listed or None


def _spread(low: float, high: float) -> list[float]:
    steps = (high - low) / (low or 1)
    if not 0 < steps < _MOST_BETS:
        raise ValueError(
            f"{low:g} to {high:g} must rise, in under {_MOST_BETS} steps; or list the bets"
        )
    return [round(low + step * (low or 1), 9) for step in range(math.ceil(steps - 1e-9))] + [high]

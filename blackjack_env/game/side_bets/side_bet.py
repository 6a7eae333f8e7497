"""A side bet: the cards that it sees, and named patterns with their odds, from a file."""

import functools
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from blackjack_env.game.side_bets.conditions import CONDITIONS
from blackjack_env.game.side_bets.hands import DEALER, KINDS, SPELLED_OUT, Hands, all_hands
from blackjack_env.support import checks, parsing
from blackjack_env.support.array_types import Flags, Integers
from blackjack_env.support.files import errors_prefixed, errors_replaced, read_text, read_toml

KNOWN = {path.stem: path for path in sorted(Path(__file__).with_name("known").glob("*.toml"))}
LOSES = -1
MOST_PATTERNS, HIGHEST_ODDS = 60, 1e7
_OTHER_SPELLINGS = {"color": "colour"}


class Pattern(NamedTuple):
    name: str
    pays: float
    """To one, so 0 is a push."""
    conditions: dict[str, Any]

    def fits(self, hands: Hands) -> Flags:
        each = [CONDITIONS[name].holds(hands, name, one) for name, one in self.conditions.items()]
        return np.asarray(np.all(each, axis=0))


@dataclass(frozen=True)
class SideBet:
    name: str
    cards: str
    """One of KINDS."""
    patterns: tuple[Pattern, ...]
    """A hand is paid for the first that it fits."""

    def __hash__(self) -> int:
        return hash(self.name)

    def paid_for(self, hands: Hands) -> Integers:
        """The place of each hand's pattern, or LOSES."""
        fits = [pattern.fits(hands) for pattern in self.patterns]
        return np.select(fits, range(len(fits)), LOSES)

    @property
    def odds(self) -> str:
        """As `side_pays` takes them."""
        return "/".join(np.format_float_positional(one.pays, trim="-") for one in self.patterns)

    @property
    def goes_by_value(self) -> bool:
        """Whether it tells no two cards of one value apart."""
        return all(CONDITIONS[key].goes_by_value for one in self.patterns for key in one.conditions)


def checked_side_bet(source: object) -> str:
    """A name as KNOWN spells it; or, for a file or a dict, the bet itself as JSON.

    So rules that have a user's bet can be saved, and opened where the file is not.
    """
    if isinstance(source, os.PathLike) or str(source).lower().endswith(".toml"):
        return _as_json(_read(Path(str(source))))
    if isinstance(source, Mapping):
        return _as_json(_checked(source, "side_bet"))
    if str(source).startswith("{"):
        return _as_json(side_bet_of(str(source)))
    if (name := _squeezed(source)) in (known := {_squeezed(one): one for one in KNOWN}):
        return known[name]
    raise ValueError(
        f"side_bet must be a .toml file or one of {', '.join(KNOWN)}; "
        f"got {checks.shown(source)}{checks.hint(source, KNOWN)}"
    )


@functools.lru_cache(maxsize=64)
def side_bet_of(text: str, pays: str | None = None) -> SideBet:
    """From what `checked_side_bet` gives, perhaps with other odds, such as "25/12/6"."""
    if pays is not None:
        return with_odds(side_bet_of(text), pays)
    if text in KNOWN:
        return _read(KNOWN[text])
    with errors_replaced("side_bet is damaged; give its name or its .toml file"):
        fields = dict(json.loads(text))
    return _checked(fields, "side_bet")


def _as_json(bet: SideBet) -> str:
    patterns = {one.name: {"pays": one.pays, **one.conditions} for one in bet.patterns}
    return json.dumps({"name": bet.name, "cards": bet.cards, "patterns": patterns}, default=str)


def _squeezed(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower())


def _odds(name: str, given: object) -> float:
    """Such as 25, "25 to 1", "1,000:1" or "5:2"."""
    number: Any = given
    if isinstance(given, str):
        won, *staked = map(parsing.amount, re.split(" ?(?::|-?to-?) ?", parsing.plain(given)))
        if won is not None and len(staked) < 2 and all(staked):
            number = won / (staked[0] or 1) if staked else won
    return checks.number(f'{name}, which is to one, as in 25 or "5:2",', number, 0, HIGHEST_ODDS)


def with_odds(bet: SideBet, pays: object) -> SideBet:
    listed: list[Any] = [pays]
    if isinstance(pays, str):
        # Odds run from high to low, so the comma in 1,000 or 2,500 marks thousands.
        text = re.sub(r"(?<=\b\d),(?=\d{3}\b)|,(?=0\d\d\b)", "", parsing.plain(pays))
        listed = re.split("/" if "/" in text else "[,;-]", text)
    elif isinstance(pays, list | tuple | np.ndarray):
        listed = list(pays)
    if len(listed) != len(bet.patterns):
        raise ValueError(
            f"side_pays for {bet.name} must be like {bet.odds}, with odds for each of: "
            f"{'; '.join(one.name for one in bet.patterns)}. It has {len(listed)}"
        )
    odds = [_odds("each of side_pays", one) for one in listed]
    changed = (one._replace(pays=new) for one, new in zip(bet.patterns, odds, strict=True))
    return replace(bet, patterns=tuple(changed))


def _read(path: Path) -> SideBet:
    return _checked({"name": path.stem} | read_toml(path), path, read_text(path))


def _checked(fields: Mapping[str, Any], source: object, text: str = "") -> SideBet:
    """An error names the `source`, and the line if the fields are from this `text`."""
    lines = text.split("\n")

    def at(key: str, start: int = 0) -> int:
        """The number of the first line after `start` that has this key, or else `start`."""
        begins = re.compile(rf"""\s*(\[+\s*)?(patterns\.)?["']?{re.escape(key)}["']?\s*[=.\]]""")
        found = (place for place in range(start, len(lines)) if begins.match(lines[place]))
        return next(found, start - 1) + 1

    def place(line: int) -> str:
        return f"{source}, line {line}" if line else str(source)

    for key in fields:
        with errors_prefixed(place(at(key))):
            checks.known_names("key", [key], ("name", "cards", "patterns"))
    with errors_prefixed(place(at("cards"))):
        cards = checks.one_of("cards", fields.get("cards"), KINDS)
    given = fields.get("patterns")
    if not isinstance(given, dict) or not 0 < len(given) <= MOST_PATTERNS:
        raise ValueError(
            f"{place(at('patterns'))}: under a line [patterns], there must be 1 to {MOST_PATTERNS} "
            'lines such as "pair" = { pays = 11, of_a_kind = 2 }'
        )
    # Of the dealer's hands, only a soft 17 stands under one rule and not under the other.
    games = [all_hands(cards, hits) for hits in ((False, True) if cards == DEALER else (False,))]
    patterns: list[Pattern] = []
    fitting: list[Flags] = []
    for name, entry in given.items():
        line = at(str(name), max(at("patterns") - 1, 0))
        with errors_prefixed(f"{place(line)}, {checks.shown(name)}"):
            pattern = _pattern(str(name), entry, cards)
            fits = np.concatenate([_fitting(pattern, hands) for hands in games])
            _check_is_paid(pattern, fits, patterns, fitting)
        patterns.append(pattern)
        fitting.append(fits)
    return SideBet(str(fields.get("name", "side bet")), cards, tuple(patterns))


def _pattern(name: str, entry: object, cards: str) -> Pattern:
    if not isinstance(entry, dict) or "pays" not in entry or len(entry) < 2:
        raise ValueError("it needs pays and a condition, as in { pays = 11, of_a_kind = 2 }")
    conditions = {str(_OTHER_SPELLINGS.get(key, key)): one for key, one in entry.items()}
    if len(conditions) < len(entry):
        raise ValueError("it has both color and colour; leave one out")
    pays = _odds("pays", conditions.pop("pays"))
    checks.known_names("condition", conditions, CONDITIONS)
    for key in conditions:
        if cards not in (kinds := CONDITIONS[key].kinds):
            raise ValueError(f"{key} needs cards = {' or '.join(map(repr, kinds))}")
    return Pattern(name, pays, conditions)


def _fitting(pattern: Pattern, hands: Hands) -> Flags:
    """Refuse one that would need the ranks or suits of hands that are listed by value."""
    by_value = {
        key: one for key, one in pattern.conditions.items() if CONDITIONS[key].goes_by_value
    }
    if others := [key for key in pattern.conditions if key not in by_value]:
        may_fit = pattern._replace(conditions=by_value).fits(hands) if by_value else True
        if (may_fit & (hands.length > SPELLED_OUT)).any():
            raise ValueError(
                f"{others[0]} can be asked only of a dealer's hand of up to {SPELLED_OUT} cards; "
                f"add length = {SPELLED_OUT}, or use values"
            )
    return pattern.fits(hands)


def _check_is_paid(
    pattern: Pattern, fits: Flags, earlier: list[Pattern], fitting: list[Flags]
) -> None:
    if not fits.any():
        raise ValueError("it can never be paid, since no hand meets all its conditions")
    for other, taken in zip(earlier, fitting, strict=True):
        if other.pays < pattern.pays and (fits & taken).any():
            raise ValueError(
                "a hand is paid for the first pattern that it fits, and "
                f"{checks.shown(other.name)} takes hands of this one at lower odds; move this line "
                "above that, or add a condition here that leaves those hands out"
            )
    if earlier and not (fits & ~np.any(fitting, axis=0)).any():
        raise ValueError("it can never be paid, since the patterns above it take all its hands")

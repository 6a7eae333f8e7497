"""What a pattern can ask of a hand. Each condition reads its setting, and flags the hands."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from blackjack_env.game.cards import Rank, Suit, parse_cards
from blackjack_env.game.side_bets.hands import DEALER, KINDS, PLAYER, WITH_UPCARD, Hands
from blackjack_env.kernel.codes import CARD_VALUES
from blackjack_env.support import checks, parsing
from blackjack_env.support.array_types import Flags, Integers

_HIGHEST_NUMBER = 30
_SUITS = {suit.name.lower(): [suit] for suit in Suit}
_COLOURS = {"red": [Suit.DIAMONDS, Suit.HEARTS], "black": [Suit.CLUBS, Suit.SPADES]}


class Condition(NamedTuple):
    holds: Callable[[Hands, str, Any], Flags]
    """Takes the hands, the condition's name for an error, and its setting."""
    kinds: tuple[str, ...] = KINDS
    """The bets that see enough for it."""
    goes_by_value: bool = True
    """Whether it tells no two cards of one value apart."""


def _numbers(name: str, given: object) -> list[int]:
    """
    >>> _numbers("total", "17 or 19-21"), _numbers("total", "29+"), _numbers("total", [19, 20])
    ([17, 19, 20, 21], [29, 30], [19, 20])
    """
    text = " or ".join(map(str, given)) if isinstance(given, list) else str(given)
    numbers: list[int] = []
    for part in re.split(" ?, ?| or (?!more)", parsing.plain(text)):
        span = re.fullmatch(r"(\d\d?)(?: ?(?:-|to) ?(\d\d?)|( ?\+| or more))?", part)
        if not span or int(span[2] or span[1]) < int(span[1]):
            raise ValueError(
                f'{name} must be a number, or text such as "19 or 20", "17-21" or "8+"; '
                f"got {checks.shown(given)}"
            )
        numbers += range(
            int(span[1]), (_HIGHEST_NUMBER if span[3] else int(span[2] or span[1])) + 1
        )
    return numbers


def _groups_of_ranks(name: str, given: object) -> list[list[Rank]]:
    """From text such as "6 7 8 or 7 7 7". A list is refused, as it could mean all or any."""
    is_text = isinstance(given, str | int) and not isinstance(given, bool)
    parts = re.split(r"\bor\b", parsing.plain(str(given))) if is_text else []
    groups = [parse_cards(part) for part in parts]
    if not (groups and all(groups)) or any(suit is not None for one in groups for _, suit in one):
        raise ValueError(
            f'{name} must be text with no suits, such as "K Q" or "6 7 8 or 7 7 7"; '
            f"got {checks.shown(given)}"
        )
    for part, group in zip(parts, groups, strict=True):
        if "-" in part and len(group) == len(set(group)) == 2:
            raise ValueError(
                f"{name} has {checks.shown(part.strip())}, which could be a range or two cards; "
                'write "2 6" for both cards, or "2 or 3 or 4" for any of them'
            )
    if len({len(group) for group in groups}) > 1:
        raise ValueError(
            f'{name} needs each choice in full, as in "A K or A Q"; got {checks.shown(given)}'
        )
    return [[rank for rank, _ in group] for group in groups]


def _groups_of_values(name: str, given: object) -> list[list[Rank]]:
    groups = _groups_of_ranks(name, given)
    if any(rank > Rank.TEN for group in groups for rank in group):
        raise ValueError(f"{name} compares values, so write T for any ten or face; or use ranks")
    return groups


def _includes(held: Integers, groups: list[list[Rank]]) -> Flags:
    """Whether each row has all of some group."""
    each = [
        np.all([(held == one).sum(axis=1) >= times for one, times in Counter(group).items()], 0)
        for group in groups
    ]
    return np.asarray(np.any(each, axis=0))


def _number(of: Callable[[Hands], Integers]) -> Callable[[Hands, str, Any], Flags]:
    return lambda hands, name, given: np.isin(of(hands), _numbers(name, given))


def _flag(of: Callable[[Hands], Flags]) -> Callable[[Hands, str, Any], Flags]:
    return lambda hands, name, given: of(hands) == checks.flag(name, given)


def _one_value(of: Callable[[Hands], Integers]) -> Callable[[Hands, str, Any], Flags]:
    def holds(hands: Hands, name: str, given: object) -> Flags:
        groups = _groups_of_values(name, given)
        if max(map(len, groups)) > 1:
            raise ValueError(f'{name} is one card; separate choices with "or", as in "A or T"')
        return _includes(CARD_VALUES[of(hands), None], groups)

    return holds


def _all_in(groups: dict[str, list[Suit]]) -> Callable[[Hands, str, Any], Flags]:
    """All the cards are of the group of suits that is named; or of any one group; or are not."""

    def holds(hands: Hands, name: str, given: object) -> Flags:
        each = {one: np.isin(hands.suits, suits).all(axis=1) for one, suits in groups.items()}
        same = np.any([*each.values()], axis=0)
        each |= {"same": same, "mixed": ~same}
        return np.asarray(each[checks.one_of(name, given, each)])

    return holds


def _of_a_kind(hands: Hands, name: str, given: object) -> Flags:
    least = checks.whole_number(name, given, 2, 3)
    return _includes(hands.ranks, [[rank] * least for rank in Rank])


def _is_a_straight(hands: Hands) -> Flags:
    """An ace is high or low."""
    either = []
    for ace in (Rank.ACE, Rank.KING + 1):
        ranks = np.sort(np.where(hands.ranks == Rank.ACE, ace, hands.ranks), axis=1)
        either.append(((np.diff(ranks) == 1) | (ranks[:, :-1] == 0)).all(axis=1))
    return np.asarray(either[0] | either[1])


def _matches(cards: Integers) -> Integers:
    """How many of the first two are the same as the third."""
    return np.asarray((cards[:, :2] == cards[:, 2:]).sum(axis=1))


CONDITIONS = {
    "ranks": Condition(
        lambda hands, *setting: _includes(hands.ranks, _groups_of_ranks(*setting)), KINDS, False
    ),
    "values": Condition(
        lambda hands, *setting: _includes(hands.values, _groups_of_values(*setting))
    ),
    "of_a_kind": Condition(_of_a_kind, KINDS, False),
    "straight": Condition(_flag(_is_a_straight), KINDS, False),
    "suit": Condition(_all_in(_SUITS), KINDS, False),
    "colour": Condition(_all_in(_COLOURS), KINDS, False),
    "total": Condition(_number(lambda hands: hands.total)),
    "hard_total": Condition(_number(lambda hands: hands.hard_total)),
    "dealer_blackjack": Condition(_flag(lambda hands: hands.dealer_blackjack), (PLAYER, DEALER)),
    "upcard": Condition(_one_value(lambda hands: hands.upcard), (WITH_UPCARD, DEALER)),
    "matches": Condition(_number(lambda hands: _matches(hands.ranks)), (WITH_UPCARD,), False),
    "suited_matches": Condition(
        _number(lambda hands: _matches(hands.cards)), (WITH_UPCARD,), False
    ),
    "bust": Condition(_flag(lambda hands: hands.total > 21), (DEALER,)),
    "length": Condition(_number(lambda hands: hands.length), (DEALER,)),
    "last_card": Condition(
        _one_value(lambda hands: hands.cards[np.arange(len(hands.cards)), hands.length - 1]),
        (DEALER,),
    ),
}

"""The words that name a move, whether or not the writer chooses it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blackjack_env.text.prompts import amount_in_words

_PLAYS = {
    "stand": r"stand(?:ing)?(?! a chance)|stay(?:ing)?(?! under| below)"
    r"|stick(?:ing)?(?! (?:to|with) (?!my|this|\d))",
    "hit": r"hit(?:ting)?(?! 21)|(?:take|draw) (?:a|another|one more) card",
    "double": r"doubl(?:e|ing)(?![- ](?:check|deck))",
    "split": r"split(?:ting)?",
    "surrender": r"surrender(?:ing)?",
}

_NOT = r"(?:\b(?:not|cannot|dont|never|no|without)|n't)"
_TAKE_INSURANCE = r"(?:take|taking|buy|accept) (?:the )?insurance|insure|insuring"
_THE_OFFER = rf"(?:{_TAKE_INSURANCE}|insurance|surrender)"
_OFFERS = {
    "decline": (
        rf"(?:{_NOT}|decline|refuse|skip) (?:want |need )?(?:to |the )?{_THE_OFFER}"
        rf"|{_THE_OFFER} ?: ?(?:no|nope|false)"
        r"|declin(?:e|ing)|play on|pass(?: on (?:the )?insurance)?"
        r"|^(?:no|nope)(?:,? thanks|,? thank you)?$"
    ),
    "accept": rf"{_THE_OFFER} ?: ?(?:yes|true)|^yes(?:,? please)?$",
    "insure": rf"{_TAKE_INSURANCE}|^insurance$",
    "surrender": _PLAYS["surrender"],
}

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_IN_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS.split())}
_AMOUNT = r"\$?\d{1,12}(?:,\d{3})*(?:\.\d{1,12})?(?![\dkm]|[.,]\d)"
"""The look ahead keeps "1k" and "2,5" from being cut short to an amount that they are not."""
_AMOUNT += rf"|(?:{'|'.join(_IN_DIGITS)})(?= units?\b|$)"
_NOT_A_PLAIN_AMOUNT = r" ?(?:or|to|-|/) ?\$?\d| ?(?:%|x\b|times\b)"
"""What follows the first number in "bet 2 or 4", "bet 2%" and "bet 4 times as much"."""
_BET = re.compile(
    r"\b(?:min|max)(?:imum)? bet ?(?:is|:) ?\$?\d(?P<is_the_limit>)"
    r"|\b(?:bet(?:ting)?|wager|stake|amount|go with)(?: is | of | to | ?[:=] ?| )"
    rf"(?P<amount>{_AMOUNT})(?P<more>{_NOT_A_PLAIN_AMOUNT})?"
    rf"|^(?P<bare>{_AMOUNT})(?: units?)?$"
    r"|\b(?:bet(?:ting)? (?:the )?(?:table )?(?P<end>min|max)(?:imum)?"
    r"|(?P<same_end>min|max)(?:imum)? bet)\b"
    r"|\bsit (?:this (?:one|round) )?out\b"
)


def _any_of(patterns: dict[str, str]) -> re.Pattern[str]:
    groups = "|".join(f"(?P<{move}>{pattern})" for move, pattern in patterns.items())
    return re.compile(rf"(?:\b|(?=n't))(?:{groups})\b")


_PLAY, _OFFER = _any_of(_PLAYS), _any_of(_OFFERS)

UNCLEAR = "unclear"
"""Stands for a move that is mentioned, but in words that could mean more than one."""
_CONTEXT_CHARACTERS = 80


class Mention(NamedTuple):
    """A move, with the words that come just before it and just after it."""

    move: str
    words: str
    before: str
    after: str


def mentions_in(text: str, legal: Sequence[str]) -> Iterator[Mention]:
    """Those that suit the kind of question, which `legal` shows: a bet, an offer or a play."""
    pattern = _OFFER if "decline" in legal else _PLAY
    if legal[0].startswith("bet"):
        pattern = _BET
    for found in pattern.finditer(text):
        move = _bet(found, legal) if pattern is _BET else found.lastgroup
        if move == "accept":
            move = "surrender" if "surrender" in legal else "insure"
        if move:
            before = text[max(found.start() - _CONTEXT_CHARACTERS, 0) : found.start()]
            after = text[found.end() : found.end() + _CONTEXT_CHARACTERS]
            yield Mention(move, found[0], before, after)


def _bet(found: re.Match[str], legal: Sequence[str]) -> str | None:
    """None where the words only say what the table's limit is."""
    if found["is_the_limit"] is not None:
        return None
    if found["more"]:
        return UNCLEAR
    if end := found["end"] or found["same_end"]:
        above_zero = [move for move in legal if move != "bet 0"]
        return above_zero[0 if end == "min" else -1]
    written = re.sub("[$,]", "", found["amount"] or found["bare"] or "0")
    return f"bet {amount_in_words(float(_IN_DIGITS.get(written, written)))}"

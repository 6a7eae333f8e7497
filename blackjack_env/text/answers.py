"""Finding the move in a language model's answer, by the one contract that the prompt states.

Reasoning and end tokens are removed. The move is then in a tag or a JSON field, or else it is the
answer's last words. Nothing is guessed from prose.
"""

import functools
import re

from blackjack_env.support import checks, parsing
from blackjack_env.text.prompts import amount_in_words

LAST_CHARACTERS = 400
"""So many at the end hold the last words, whatever markup is round them."""
LONGEST_REMEMBERED = 100
"""Short answers come again and again, so what each means is kept."""

_THINK = r"(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_OPENS = rf"[<\[◁](?:\w+:)?{_THINK}[>\]▷]|<\|(?:begin_of|start)_{_THINK}\|>|<\|channel\|?>{_THINK}"
_CLOSES = (
    rf"[<\[◁]/(?:\w+:)?{_THINK}[>\]▷]|<\|end(?:_of)?_{_THINK}\|>|<\|end\|>(?=<\|start)|<channel\|>"
    "|assistantfinal"  # what a decoder leaves of the change to the final channel
)
_REASONING = re.compile(
    rf"\A(?:(?!{_OPENS}).)*?(?:{_CLOSES})|(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.S
)
"""A marked block. Its opening may have been in the prompt, and its end may have been cut off."""
_TOKEN = re.compile(
    r"<[|\uff5c][^<>]{1,40}>|</?s>|<(?:\w+:)?(?:eos|pad|end_of_turn|turn\|)>"
    r"|\[(?:/inst|end[^]]{0,20})\]"
)

_KEY = r"(?:(?:final|best|chosen|recommended)[ _]?)?(?:answer|action|move|decision|choice|play)"
_TAG, _AMOUNT_TAG = (
    re.compile(rf"""<({key})>([^<]*)(?:</\1>|\Z)|["']{key}["']\s*:\s*("[^"]*"|'[^']*'|[\d.]+)""")
    for key in (_KEY, "(?:bet|amount|units)")
)
_DASH_OR_ARROW = re.compile(
    r"[-=]>|[\u2014\u2190-\u21ff\u2794-\u27ff]|\\(?:rightarrow|implies|to)\b"
)
_MARKUP = re.compile(r"</?\w+>|\\[a-z]+|\\[ ,;!]|[^\w\s.,;:?!/'=+%\-]|_|(?<!\w)'|'(?!\w)")

_MOVE = (
    r"(?:(?P<play>stand|hit|double|split|surrender|rescue|insure)(?: down| me| now)?"
    r"|(?P<decline>decline|no side bet)"
    r"(?: (?:the|to|take|early|offer|option|of|insurance|insure|surrender|side bet))*"
    r"(?:,? and play on)?|(?P<insure>take(?: the)? insurance|(?:take|make|place)(?: the)? side bet)"
    r"|bet ?:? ?(?P<amount>(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:\.\d{1,12})?)(?: units?)?)"
)
_LINE_OF_ITS_OWN = rf"(?m)^ ?(?:{_KEY} ?: ?)?"
_LAST_MOVE = re.compile(rf"(?<![\w']){_MOVE}[\s.!\-]*\Z")
_CLAUSE_END = re.compile(r"[.;:?!\n]|\s-\s|\b(?:so|but|therefore)\b")
_NOT_MEANT = re.compile(
    r"(?:\b(?:not|cannot|dont|no|never|avoid|decline|refuse|reject|skip|without|than|instead of"
    r"|over|or(?! (?:more|less|higher|lower)))\b|n't)[^,]*\Z|\bagainst(?: an?| the)? \Z"
    r"|\b(?:if|unless|otherwise)\b"
)
"""A negation or a choice reaches to the next comma, and a condition to the end of its clause."""
_LISTED = re.compile(rf"\b{_MOVE}\s*(?:,|/|\band\b|\n ?(?:-|\d\.))\s*\Z")
"""The words before the last of several moves, as in "hit, stand"."""


def move_in(answer: object) -> str | None:
    """The one move that an answer gives, or None. That move may not be legal at the table.

    >>> move_in("I could hit, but 16 is likely to bust. **Stand.**")
    'stand'
    >>> move_in("<answer>Bet $4</answer>, I think"), move_in("hit or stand"), move_in("Do not hit")
    ('bet 4', None, None)
    """
    if not isinstance(answer, str):
        raise ValueError(f"an answer must be text, such as 'stand'; got {checks.shown(answer)}")
    return (_remembered if len(answer) <= LONGEST_REMEMBERED else _read)(answer)


def _read(answer: str) -> str | None:
    text = _TOKEN.sub("\n", _REASONING.sub("\n", answer.lower())).strip()
    tags, amounts = (
        [_bare(tag[2] or tag[3] or "") for tag in kind.finditer(text)]
        for kind in (_TAG, _AMOUNT_TAG)
    )
    tags = amounts if tags in ([], ["bet"]) and amounts else tags
    last = _bare(text)
    # A last line with nothing but a move is as explicit as a tag, and must agree with any.
    is_explicit = re.search(rf"{_LINE_OF_ITS_OWN}{_MOVE}[ .!]*\Z", last)
    moves = set(map(_last_move, [*tags, last] if is_explicit or not tags else tags))
    return moves.pop() if len(moves) == 1 else None


_remembered = functools.lru_cache(maxsize=4096)(_read)


def _bare(text: str) -> str:
    """The end of the text, with no markup. A number with a line to itself can only be a bet."""
    lines = map(parsing.plain, _DASH_OR_ARROW.sub(":", text[-LAST_CHARACTERS:]).split("\n"))
    words = re.sub(" +", " ", _MARKUP.sub(" ", "\n".join(lines))).strip()
    return re.sub(rf"{_LINE_OF_ITS_OWN}(?=[\d.]+\Z)", "bet ", words)


def _last_move(words: str) -> str | None:
    """The move that the words end with, unless it is negated or is one of a choice."""
    if not (move := _LAST_MOVE.search(words)):
        return None
    before = words[: move.start()]
    if _NOT_MEANT.search(_CLAUSE_END.split(before)[-1]) or _LISTED.search(before):
        return None
    if move["amount"]:
        return f"bet {amount_in_words(float(move['amount'].replace(',', '')))}"
    if move["play"] == "rescue":
        return "surrender"
    return move["play"] or ("decline" if move["decline"] else "insure")

"""Finding the move in a language model's answer.

The move is looked for in a tag, then after a label, then in a sentence that decides, and last in
the whole answer. The first of these that names any move must name just one.
"""

import functools
import re
from collections.abc import Iterable, Sequence

from blackjack_env.support import checks, parsing
from blackjack_env.text.prompts import amount_in_words

START_READ, END_READ = 2000, 6000
"""Of a longer answer than these together, only so many characters at each end are read."""
LONGEST_REMEMBERED = 100
"""Short answers come again and again, so what each means is kept."""

_PLAYS = {
    "stand": r"stand|stay|stick",
    "hit": r"hit|(?:take|draw) (?:a|another|one more) card",
    "double": r"double",
    "split": r"split",
    "surrender": r"surrender",
}
_NOT = r"(?:\b(?:not|cannot|dont|never|no|without)|n't)"
_INSURE = r"(?:(?:take|buy|accept) (?:the )?)?insurance|insure"
_OFFERS = {
    "decline": (
        rf"(?:{_NOT}|decline|refuse|skip) (?:want |need )?(?:to |the )?"
        rf"(?:{_INSURE}|surrender)|decline|play on|^no(?:,? thanks|,? thank you)?$"
    ),
    "insure": r"(?:take|buy|accept) (?:the )?insurance|insure|^insurance$",
    "surrender": r"surrender",
}
_AMOUNT = r"\$?\d{1,12}(?:,\d{3})*(?:\.\d{1,12})?(?![\dkm]|[.,]\d)"
"""The look ahead keeps "1k" and "2,5" from being cut short to an amount that they are not."""
_BET = re.compile(
    rf"\b(?:bet|wager|stake)(?: is| of|:)? (?P<amount>{_AMOUNT})(?P<other> ?(?:or|to|-|/) ?\$?\d)?"
    rf"|^(?P<bare>{_AMOUNT})(?: units?)?$"
    r"|\b(?:bet (?:the )?(?P<end>min|max)(?:imum)?|(?P<same_end>min|max)(?:imum)? bet)\b"
    r"|\bsit (?:this (?:one|round) )?out\b"
)

_NOT_CHOSEN = re.compile(
    rf"(?:\b(?:if|when|whether|than|instead of|could|might|avoid)|{_NOT})"
    r"(?: (?:i|you|we|to|a|the|were|must|will|would|should|can|may|has|have|want|need|also))* $"
    r"|\bdealer(?:'s)?(?: (?:must|will|would|should|can|may|has|were|to|also))* $"
)
"""The words before a move that is only supposed, or ruled out, or is the dealer's."""
_RULED_OUT = re.compile(r" (?:is|would be)(?: not|n't| too| a mistake| bad| worse| wrong| illegal)")
"""The words after a move that rule it out, as in "hit would be a mistake"."""
_CONTEXT_CHARACTERS = 60
"""How far before a move `_NOT_CHOSEN` is looked for."""
_DECIDES = re.compile(
    r"\b(?:i will|i'll|i would|i'd|i shall|going to|should|choose|recommend|best to|so|therefore"
    r"|thus|but|(?:move|play|action|answer|choice|decision|option) (?:here )?(?:is|would be))\b"
)
_IS_BEST = re.compile(r"\bis (?:the )?(?:best|optimal|correct|right|better)\b")
_FILLER = re.compile(r"\b(?:i|me|down|please|ok|okay|just|it|pat|units?)\b|\W")
"""All that a sentence may hold beside a move, and still be only that move."""

_KEY = r"(?:final |my |best )?(?:answer|action|move|decision|choice|play)"
_TAG = re.compile(
    rf"<({_KEY})>(?P<xml>[^<]{{0,500}})(?:</\1>|\Z)"
    r"|\\boxed\{(?:\\\w+\{)?(?P<boxed>[^{}]{0,200})\}"
    rf"|[\"']{_KEY}[\"'] ?: ?[\"']?(?P<json>[^\"',}}\n]{{0,200}})"
    r"|\[(?P<bracketed>[^\[\]]{0,40})\]"
)
_LABEL = re.compile(rf"\b{_KEY} ?[:=]\s*([^\n]{{0,500}})")
_SENTENCE_END = re.compile(r"[!?;\n]|\.(?!\d)")
_UNREAD = dict.fromkeys([*range(32), 127, *b"*_`#"], " ") | {10: "\n", 13: "\n"}
"""Control characters and Markdown's marks, which are read as spaces. Line ends are kept."""


def _any_of(patterns: dict[str, str]) -> re.Pattern[str]:
    groups = "|".join(f"(?P<{move}>{pattern})" for move, pattern in patterns.items())
    return re.compile(rf"(?:\b|(?=n't))(?:{groups})\b")


_PLAY, _OFFER = _any_of(_PLAYS), _any_of(_OFFERS)


def move_in(answer: object, legal: tuple[str, ...]) -> str | None:
    """The one move that an answer names, or None. That move may be illegal.

    `legal` is the moves on offer, which say whether a bet, a play or an offer is being answered.

    >>> move_in("I could hit, but 16 is likely to bust. Stand.", ("stand", "hit"))
    'stand'
    >>> move_in("<answer>Bet $4</answer>", ("bet 1", "bet 4")), move_in("hit or stand", ("hit",))
    ('bet 4', None)
    """
    if not isinstance(answer, str):
        raise ValueError(f"an answer must be text, such as 'stand'; got {checks.shown(answer)}")
    return (_remembered if len(answer) <= LONGEST_REMEMBERED else _read)(answer, legal)


def _read(answer: str, legal: tuple[str, ...]) -> str | None:
    if answer in legal:
        return answer
    text, reader = _plain(answer), _Reader(legal)
    tagged = [found[found.lastgroup or 0] for found in _TAG.finditer(text)]
    moves = reader.in_all(part.strip() for part in tagged)
    for labelled in reversed(_LABEL.findall(text)):
        moves = moves or reader.in_prose(_sentences(labelled)[:1])
    moves = moves or reader.in_prose(_sentences(text))
    return moves.pop() if len(moves) == 1 else None


_remembered = functools.lru_cache(maxsize=4096)(_read)


def _plain(answer: str) -> str:
    """The answer in lower case, less any thinking that it marks as such."""
    text = answer.rpartition("</think>")[2].partition("<think>")[0].strip()
    if len(text) > START_READ + END_READ:
        text = f"{text[:START_READ]}\n{text[-END_READ:]}"
    return "\n".join(map(parsing.plain, text.translate(_UNREAD).split("\n")))


def _sentences(text: str) -> list[str]:
    parts = (part.strip(" \"'()-") for part in _SENTENCE_END.split(text))
    return [part for part in parts if part]


class _Reader:
    """Finds the moves that suit one kind of question: a bet, an offer or a play."""

    def __init__(self, legal: Sequence[str]) -> None:
        self._legal = legal
        self._pattern = _OFFER if "decline" in legal else _PLAY
        if legal[0].startswith("bet"):
            self._pattern = _BET

    def in_all(self, sentences: Iterable[str]) -> set[str]:
        return {move for sentence in sentences for move in self._in_one(sentence)}

    def in_prose(self, sentences: list[str]) -> set[str]:
        """The moves that the sentences decide on, or if none decides, all that they name."""
        naming = [sentence for sentence in sentences if self._in_one(sentence)]
        bare = [one for one in naming if not _FILLER.sub("", self._pattern.sub("", one))]
        if bare and bare[-1] == naming[-1]:
            return self.in_all(bare)
        conclusions = [moves for sentence in naming if (moves := self._concluded(sentence))]
        decided = self.in_all(bare).union(*conclusions[-1:])
        return decided or self.in_all(naming)

    def _concluded(self, sentence: str) -> set[str]:
        """The moves that come after a sentence's last words of deciding, or before "is best"."""
        for found in reversed(list(_DECIDES.finditer(sentence))):
            if moves := self._in_one(sentence, start=found.end()):
                return moves
        best = _IS_BEST.search(sentence)
        return self._in_one(sentence[: best.start()]) if best else set()

    def _in_one(self, sentence: str, start: int = 0) -> set[str]:
        if sentence == "yes" and "decline" in self._legal:
            return {"surrender" if "surrender" in self._legal else "insure"}
        moves = set()
        for found in self._pattern.finditer(sentence, start):
            before = sentence[max(found.start() - _CONTEXT_CHARACTERS, 0) : found.start()]
            if not (_NOT_CHOSEN.search(before) or _RULED_OUT.match(sentence, found.end())):
                moves.update(self._bets(found) if self._pattern is _BET else [str(found.lastgroup)])
        return moves

    def _bets(self, found: re.Match[str]) -> list[str]:
        if end := found["end"] or found["same_end"]:
            above_zero = [move for move in self._legal if move != "bet 0"]
            return [above_zero[0 if end == "min" else -1]]
        amount = float(re.sub("[$,]", "", found["amount"] or found["bare"] or "0"))
        bets = [f"bet {amount_in_words(amount)}"]
        if found["other"]:  # "bet 2 or 4" names two bets
            bets.append("another bet")
        return bets

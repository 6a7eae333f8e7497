"""Finding the move in a language model's answer.

The move is looked for in a tag, a final answer or a closing move; then in a box, after a label, in
brackets, and last in the prose. The first of these that names any move must name just one.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from blackjack_env.support import checks, parsing
from blackjack_env.text.mentions import UNCLEAR
from blackjack_env.text.prose import chosen_in, only_move

START_READ, END_READ = 2000, 6000
"""Of a longer answer than these together, only so many characters at each end are read."""
LONGEST_REMEMBERED = 100
"""Short answers come again and again, so what each means is kept."""

_KEY = r"(?:(?:the|my|final|best|recommended|optimal|correct|chosen) ){0,3}"
_KEY += r"(?:answer|action|move|decision|choice|play)"
_TAG = re.compile(
    rf"<({_KEY})>(?P<xml>[^<]{{0,500}})(?:</\1>|\Z)"
    rf"|[\"']{_KEY}[\"'] ?: ?[\"']?(?P<json>[^\"',}}\n]{{0,200}})"
)
_BOX = re.compile(r"\\boxed\{(?:\\\w+\{)?([^{}]{0,200})\}")
_LABEL = re.compile(rf"(?:^|[.!?,\n] ?|\b(?=my |final ))({_KEY}) ?[:=]\s*([^\n]{{0,500}})")
"""It opens a sentence, or is the writer's own, so "the dealer's play:" is not a label."""
_BRACKETS = re.compile(r"\A\[([a-z][^\[\]]{0,40})\]|\[([a-z][^\[\]]{0,40})\]\W{0,3}\Z")
"""Words in brackets that open or close the answer. A number in them is more often a card."""

_THINKING = r"(?i)<{}(?:think|thinking|thought|reasoning|scratchpad)>"
_OUTLINE = re.compile(r"(?m)^\d{1,2}[.)] (?=\S)|^insurance\n")
"""What would pass for a move, but is the number of a list's item or a heading."""
_BREAK_BEFORE_A_FIGURE = re.compile(r"(?<=[:=])\n+(?=[-+$]?\d)")
"""A figure under "true count:" belongs to that line, and is not a bet by itself."""
_SENTENCE = re.compile(r"((?:[^!?;\n.]|\.(?=\d))+)(\?\s*(?:(?:yes|no)\b)?)?")
"""A sentence; and if it is a question, its mark and any yes or no that answers it."""
_QUOTES = re.compile(r"\"|(?<!\w)'|'(?!\w)")
_UNREAD = dict.fromkeys([*range(32), 127, *b"*_`#"], " ") | {10: "\n", 13: "\n"}
"""Control characters and Markdown's marks, which are read as spaces. Line ends are kept."""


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
    moves = next(filter(None, _moves_by_place(_plain(answer), legal)), set[str]())
    return moves.pop() if len(moves) == 1 and UNCLEAR not in moves else None


_remembered = functools.lru_cache(maxsize=4096)(_read)


def _moves_by_place(text: str, legal: tuple[str, ...]) -> Iterator[set[str]]:
    """The moves in each place, from the surest place down."""

    def in_each(parts: Iterable[str]) -> set[str]:
        return {move for part in parts for move in chosen_in(_sentences(part), legal)}

    def after_a_label(words: str) -> set[str]:
        return in_each(_sentences(words)[:1])

    tagged = in_each(found["xml"] or found["json"] or "" for found in _TAG.finditer(text))
    labels = _LABEL.findall(text)
    finals = [words for label, words in labels if "final" in label]
    final = after_a_label(finals[-1]) if finals else set()
    yield tagged | _closing_moves(text, legal) | final
    yield in_each(_BOX.findall(text))
    for _, words in reversed(labels):
        yield after_a_label(words)
    yield in_each(map("".join, _BRACKETS.findall(text)))
    yield chosen_in(_sentences(text), legal)


def _closing_moves(text: str, legal: tuple[str, ...]) -> set[str]:
    """The sentences at the end that are nothing but a move, which is what the prompt asks for.

    A blank line parts them from a list of the options, unless the answer holds nothing else.
    """
    sentences = _sentences(text)
    if not all(only_move(sentence, legal) for sentence in sentences):
        sentences = _sentences(text.rpartition("\n\n")[2])
    from_the_end = (only_move(sentence, legal) for sentence in reversed(sentences))
    return set(map(str, itertools.takewhile(bool, from_the_end)))


def _plain(answer: str) -> str:
    """The answer in lower case, less any thinking that it marks as such."""
    after_thinking = re.split(_THINKING.format("/"), answer)[-1]
    text = re.split(_THINKING.format(""), after_thinking)[0].strip().replace("\r\n", "\n")
    if len(text) > START_READ + END_READ:
        text = f"{text[:START_READ]}\n{text[-END_READ:]}"
    text = "\n".join(map(parsing.plain, text.translate(_UNREAD).split("\n"))).strip()
    return _BREAK_BEFORE_A_FIGURE.sub(" ", _OUTLINE.sub("", text))


def _sentences(text: str) -> list[str]:
    """Its statements. A question is one only if it is answered, as "insure? no" is."""
    statements, questions = [], []
    for words, mark in _SENTENCE.findall(_QUOTES.sub("", text)):
        if not (sentence := words.strip(" (){}[]-")):
            continue
        if not mark:
            statements.append(sentence)
        elif reply := mark.removeprefix("?").strip():
            statements.append(f"{sentence}: {reply}")
        else:
            questions.append(sentence)
    return statements or questions

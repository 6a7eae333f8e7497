"""Which of the moves that prose mentions are the ones that its writer chooses."""

import re
from collections.abc import Callable, Sequence

from blackjack_env.text.mentions import UNCLEAR, Mention, mentions_in

_NEW_CLAUSE = re.compile(r"\b(?:so|but|therefore|thus|however|because|since|as)\b| - |\(")
"""A denial or a condition reaches no further than one of these."""
_FILLER = re.compile(r"\b(?:i|me|down|please|ok|okay|just|it|pat|units?)\b|\W")
"""All that may stand beside a move, and still leave only that move."""

_LINKS = (
    "(?:'ll|'m| will| am| are| shall| going| gonna| choose| chose| decided?| opt| elect| pick"
    "| select| want| go| with| to| for| take| place| a| the| my| just| now| simply| definitely"
    "| still| raise| rather| like| have| need)*"
)
"""The words that may come between "I" or "should" and a move, as in "I am going to hit"."""
_DECIDES = re.compile(rf"\b(?:i|we|let's|let me){_LINKS} $")
_ADVISES = re.compile(
    r"(?:\b(?:i|we|you)(?:'d| would| should| must| recommend| suggest)+"
    r"|\b(?:best|better|correct|right|optimal) to"
    rf"|\b(?:move|play|action|answer|choice|decision|option) (?:here )?(?:is|would be)){_LINKS} $"
)
_IS_BEST = re.compile(r"(?: down)? (?:is|seems) (?:the )?(?:best|optimal|correct|right|better)\b")

_SUPPOSES = re.compile(r"\b(?:if|unless|whether|otherwise|normally|usually|many|some)\b")
"""Words before a move that make it another case's, or other people's."""
_QUALIFIES = re.compile(r"\b(?:if|when|unless|only|normally|usually)\b")
"""Words after a move that make it a general rule, and not this hand's play."""
_DENIES = re.compile(r"\b(?:not|cannot|dont|never|no|without|avoid|worst|second)\b|n't")
_ANSWERED_NO = re.compile(r" ?: ?(?:no|false)\b")
_SETS_ASIDE = re.compile(
    r"\b(?:than|over|instead of|could|might|twice|times|double|from|under|above)"
    r"(?: (?:i|you|we|to|a|the|also))* $"
    r"|\bdealer(?:'s)?(?: (?!i\b|we\b|you\b)[a-z:]+){0,5} $"
)
"""The words before a move that is only a comparison or a possibility, or is the dealer's."""
_DISPARAGES = re.compile(
    r"\b(?:too|bad|worse|wrong|mistake|foolish|risk[sy]|los(?:e|es|ing)|illegal)\b"
)
_JOINS_A_LIST = re.compile(r",? ?(?:or|and|/|,) ?(?:to |a )?")


def only_move(text: str, legal: Sequence[str]) -> str | None:
    """The move, if the text is nothing but that."""
    mention = next(mentions_in(text, legal), None)
    if mention and not _FILLER.sub("", mention.before + mention.after):
        return mention.move
    return None


def chosen_in(sentences: list[str], legal: Sequence[str]) -> set[str]:
    """The moves that are decided on; failing that, those advised; failing that, any left standing.

    It never picks between statements of one kind that disagree.
    """
    clauses = [clause for sentence in sentences for clause in _NEW_CLAUSE.split(sentence)]
    mentions = [mention for clause in clauses for mention in _in_a_clause(clause, legal)]

    def moves(test: Callable[[Mention], bool]) -> set[str]:
        return {mention.move for mention in mentions if test(mention)}

    alone = {move for sentence in sentences if (move := only_move(sentence, legal))}
    if len(alone) > 1:  # they are headings, or a list of the options
        alone = set()
    return moves(_is_decided) | alone or moves(_is_advised) or moves(_is_left_standing)


def _in_a_clause(clause: str, legal: Sequence[str]) -> list[Mention]:
    """Its mentions, less those that are denied, supposed or set aside."""
    mentions = list(mentions_in(clause.strip(" ,)"), legal))
    kept = []
    for mention, following in zip(mentions, [*mentions[1:], None], strict=False):
        joint = _JOINS_A_LIST.match(mention.after)
        if following and joint and mention.after.startswith(following.words, joint.end()):
            mention = mention._replace(move=UNCLEAR)
        since_a_comma = mention.before.rpartition(",")[2]
        is_denied = _DENIES.search(since_a_comma) or _ANSWERED_NO.match(mention.after)
        if not (is_denied or _SUPPOSES.search(mention.before) or _SETS_ASIDE.search(since_a_comma)):
            kept.append(mention)
    return kept


def _is_decided(mention: Mention) -> bool:
    return bool(_DECIDES.search(mention.before))


def _is_advised(mention: Mention) -> bool:
    advises = _ADVISES.search(mention.before) or _IS_BEST.match(mention.after)
    return bool(advises and not _QUALIFIES.search(mention.after))


def _is_left_standing(mention: Mention) -> bool:
    """Whether nothing is said against it, in the words between its commas."""
    after = mention.after.partition(",")[0]
    beside = f"{mention.before.rpartition(',')[2]} {after}"
    return not (_DISPARAGES.search(beside) or _DENIES.search(after) or _QUALIFIES.search(after))

"""Which of the moves that prose mentions are the ones that its writer chooses."""

import itertools
import re
from collections.abc import Callable, Sequence

from blackjack_env.text.mentions import UNCLEAR, Mention, mentions_in

_NEW_CLAUSE = re.compile(r"\b(?:so|but|therefore|thus|however|because|since|as)\b| - |\(")
"""A denial or a condition reaches no further than one of these."""
_FILLER = re.compile(r"\b(?:i|me|down|please|ok|okay|just|it|pat|units?)\b|\W")
"""All that may stand beside a move, and still leave only that move."""

_LINKS = (
    "(?:'ll|'m| will| am| are| shall| going| gonna| choose| chose| decided?| opt| elect| pick"
    "| select| go| with| to| for| take| place| a| the| my| just| now| simply| definitely"
    "| still| raise| rather)*"
)
"""The words that may come between "I" or "should" and a move, as in "I am going to hit"."""
_DECIDES = re.compile(rf"\b(?:i|we|let's|let me){_LINKS}(?: deviate and)? $")
_ADVISES = re.compile(
    r"(?:\b(?:i|we|you)(?:'d| would| should| must| recommend| suggest)+"
    r"|\b(?:best|better|correct|right|optimal) to"
    rf"|\b(?:move|play|action|answer|choice|decision|option) (?:here )?(?:is|would be)){_LINKS} $"
)
_IS_BEST = re.compile(r"(?: down)? (?:is|seems) (?:the )?(?:best|optimal|correct|right|better)\b")

_SUPPOSES = re.compile(r"\b(?:if|unless|whether|otherwise|normally|usually|many|some|after that)\b")
"""Words before a move that make it another case's, or other people's."""
_QUALIFIES = re.compile(r"\b(?:if|unless|only|normally|usually|or higher)\b")
"""Words after a move that make it a general rule, and not this hand's play."""
_DENIES = re.compile(r"\b(?:not|cannot|dont|never|no|without|avoid|worst|second)\b|n't")
_ANSWERED_NO = re.compile(r" ?: ?(?:no|false)\b")
_SETS_ASIDE = re.compile(
    r"\b(?:than|over|instead of|could|might|twice|times|double|from|under|above)"
    r"(?: (?:i|you|we|to|a|the|also))* $"
    r"|\bdealer(?:'s)?(?: (?!(?:i|we|you|just)\b)[a-z:]+){0,5} $"
)
"""The words before a move that is only a comparison or a possibility, or is the dealer's."""
_DISPARAGES = re.compile(
    r"\b(?:too|bad|worse|wrong|mistake|foolish|risk[sy]|los(?:e|es|ing)|illegal|negative)\b"
)
_JOINS_A_LIST = re.compile(r",? ?(?:or|and|/|,) ?(?:to |a )?")


def only_move(text: str, legal: Sequence[str]) -> str | None:
    """The move, if the text is nothing but that."""
    mention = next(mentions_in(text, legal), None)
    if mention and not _FILLER.sub("", mention.before + mention.after):
        return mention.move
    return None


def chosen_in(sentences: list[str], legal: Sequence[str]) -> set[str]:
    """The moves that are decided on; failing that, those advised; failing that, any unopposed.

    It never picks between statements of one kind that disagree.
    """
    clauses = [clause for sentence in sentences for clause in _NEW_CLAUSE.split(sentence)]
    mentions = [mention for clause in clauses for mention in _in_a_clause(clause, legal)]
    if any(mention.move == "double" for mention in mentions):  # which takes one more card
        mentions = [mention for mention in mentions if "card" not in mention.words]

    def moves(test: Callable[[Mention], bool]) -> set[str]:
        return {mention.move for mention in mentions if test(mention)} - {UNCLEAR}

    orders = moves(_is_an_order)
    are_headings = len(orders) > 1  # or a list of the options
    decided = moves(_is_decided) | (set() if are_headings else orders)
    # By itself, "hitting" is more often discussed than chosen.
    unopposed = {
        UNCLEAR if re.match(r"\w+ing\b", mention.words) else mention.move
        for mention in filter(_is_unopposed, mentions)
    }
    return decided or moves(_is_advised) or unopposed


def _in_a_clause(clause: str, legal: Sequence[str]) -> list[Mention]:
    """Its mentions, less those that are denied, supposed or set aside. Any in a list is UNCLEAR."""
    mentions = list(filter(_is_meant, mentions_in(clause.strip(" ,)"), legal)))
    for at, (one, following) in enumerate(itertools.pairwise(list(mentions))):
        joint = _JOINS_A_LIST.match(one.after)
        is_listed = joint and one.after.startswith(following.words, joint.end())
        if is_listed and one.move != following.move and "card" not in following.words:
            mentions[at : at + 2] = one._replace(move=UNCLEAR), following._replace(move=UNCLEAR)
    return mentions


def _is_meant(mention: Mention) -> bool:
    since_a_comma = mention.before.rpartition(",")[2]
    is_in_a_list = since_a_comma == " or " or mention.after.startswith((" or ", ", or "))
    reach = mention.before if is_in_a_list else since_a_comma
    is_denied = _DENIES.search(reach) or _ANSWERED_NO.match(mention.after)
    is_set_aside = _SUPPOSES.search(mention.before) or _SETS_ASIDE.search(since_a_comma)
    return not (is_denied or is_set_aside)


def _is_an_order(mention: Mention) -> bool:
    """Whether it ends a clause by itself, as in "so hit" and "at +3, hit"."""
    return not _FILLER.sub("", mention.before.rpartition(",")[2] + mention.after)


def _is_decided(mention: Mention) -> bool:
    return bool(_DECIDES.search(mention.before)) and "or higher" not in mention.after


def _is_advised(mention: Mention) -> bool:
    advises = _ADVISES.search(mention.before) or _IS_BEST.match(mention.after)
    return bool(advises and not _QUALIFIES.search(mention.after))


def _is_unopposed(mention: Mention) -> bool:
    """Whether nothing is said against it, in the words between its commas."""
    after = mention.after.partition(",")[0]
    beside = f"{mention.before.rpartition(',')[2]} {after}"
    return not (_DISPARAGES.search(beside) or _DENIES.search(after) or _QUALIFIES.search(after))

"""The colours of a strategy chart, and its legend."""

from collections.abc import Collection

from blackjack_env.kernel.codes import DOUBLE, HIT, SPLIT, STAND, SURRENDER, SURRENDER_EARLY

_COLOURS = {
    SURRENDER | SURRENDER_EARLY: "#d9c7ec",
    SPLIT: "#9fd8a8",
    DOUBLE: "#9cc7f0",
    HIT: "#f6b3ab",
    STAND: "#f9e79b",
}
_NOTES = {
    "short": 'A hand that is "1 short" or "2 short" is 1 or 2 cards from a Charlie.',
    "free": 'A "free" hand has the free stake from a split.',
    "bonus": 'A hand "for a bonus" is two cards of a three-card bonus.',
    "doubled": 'A "doubled" hand may be rescued (R). A total under 12 is played as 12.',
}


def colour_of(cell: int) -> str:
    """The colour of a cell's first choice: surrender, else split, double, hit or stand."""
    return next(colour for bits, colour in _COLOURS.items() if cell & bits)


def legend(hands: Collection[str]) -> str:
    """The key to a chart's codes. It explains the unusual rows that `hands` names."""
    codes = "H hit, S stand, D double, P split, R surrender, E early surrender; then the fallback."
    notes = [
        note for ending, note in _NOTES.items() if any(hand.endswith(ending) for hand in hands)
    ]
    return "\n".join([codes, *notes])

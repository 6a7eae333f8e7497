"""The colours of a strategy chart."""

from blackjack_env.kernel.codes import DOUBLE, HIT, SPLIT, STAND, SURRENDER, SURRENDER_EARLY

LEGEND = "H hit, S stand, D double, P split, R surrender, E early surrender; then the fallback."

_COLOURS = {
    SURRENDER | SURRENDER_EARLY: "#d9c7ec",
    SPLIT: "#9fd8a8",
    DOUBLE: "#9cc7f0",
    HIT: "#f6b3ab",
    STAND: "#f9e79b",
}


def colour_of(cell: int) -> str:
    return next(colour for bits, colour in _COLOURS.items() if cell & bits)

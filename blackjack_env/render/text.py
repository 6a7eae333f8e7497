"""A scene as text, and the choice of render mode."""

import sys

import numpy as np
from numpy.typing import NDArray

from blackjack_env.render.scene import Scene, SeatScene

RENDER_MODES = ["ansi", "human", "rgb_array"]
Frame = str | NDArray[np.uint8] | None


def draw(scene: Scene, mode: str) -> Frame:
    """Render a scene: "rgb_array" returns a picture, "ansi" returns text, and "human" prints it."""
    if mode == "rgb_array":
        from blackjack_env.render.picture import picture

        return picture(scene)
    if mode == "ansi":
        return as_text(scene)
    print(encodable(as_text(scene)))
    return None


def encodable(text: str) -> str:
    """The text as standard output can encode it. Suit symbols that it lacks become letters."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not "♣".encode(encoding, "ignore"):
        text = text.translate(str.maketrans("♣♦♥♠", "cdhs"))
    return text.encode(encoding, "replace").decode(encoding)


def as_text(scene: Scene) -> str:
    width = max(len(name) for name in ("Dealer", *(seat.name for seat in scene.seats))) + 2
    dealer = str(scene.dealer) if len(scene.dealer) else ""
    if scene.hole_down:
        dealer = f"{scene.dealer.cards[0].symbol} ??"
    status = f"shoe {scene.dealt:.0%} dealt", scene.count, scene.prompt
    lines = [
        "Dealer".ljust(width) + dealer,
        *(seat.name.ljust(width) + _seat_text(seat) for seat in scene.seats),
        " | ".join(filter(None, status)),
    ]
    return "\n".join(line.rstrip() for line in lines) + "\n"


def _seat_text(seat: SeatScene) -> str:
    hands = []
    for shown in seat.hands:
        cards = " ".join(card.symbol for card in shown.hand)
        pointer = " <" if shown.active else ""
        hands.append(f"{cards} ({shown.label}){pointer}")
    won = "" if seat.won is None else f"{seat.won:+g}"
    return "  ".join([" / ".join(hands), seat.stake, won])

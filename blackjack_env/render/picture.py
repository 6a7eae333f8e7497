"""A scene as a picture of a card table.

It is drawn at twice the size and then reduced, to smooth it. All lengths here are in pixels of
the larger drawing, and each y is measured down from the top.
"""

import functools
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from blackjack_env.game.cards import Card, Suit
from blackjack_env.game.descriptions import unusual_rules
from blackjack_env.render.scene import HandScene, Scene, SeatScene

WIDTH, HEIGHT = 1600, 1000
CARD_WIDTH, CARD_HEIGHT = 150, 210
FAN_STEP = 52
"""The width of the strip that stays in view when the next card of a hand covers a card."""
MARGIN = 50
CENTRE = WIDTH / 2

# The rows of the table, from the top down. Text is centred on its y.
DEALER_CARDS_TOP = 70
DEALER_LABEL_Y = 315
PAYOUT_Y = 400
PROMPT_Y = 455
RULES_Y = 492
HAND_BOTTOM = 775
HAND_LABEL_Y = 813
NAME_Y = 870
STAKE_Y = 920

# The count is in the top left corner, and a bar for the shoe in the top right.
CORNER_INSET = 70
CORNER_Y = 90
CORNER_LINE_HEIGHT = 46
SHOE_BAR_WIDTH = 300
SHOE_BAR_TOP, SHOE_BAR_BOTTOM = 125, 150
CUT_CARD_OVERHANG = 8

DEALER_CARD_GAP = 12
MOST_DEALER_SPREAD = 520
"""The dealer's first and last cards are at most this far apart, from centre to centre."""
MOST_ROOM = 400
"""The greatest width that is set aside for one hand."""
HAND_SHARE_OF_ROOM = 0.92
RISE_PER_CARD = 18
MOST_RISE = 44
"""Each card of a hand lies higher than the last. Past this in all, they would cover the rules."""
HIGHLIGHT_RADIUS = 23
TEXT_SHARE_OF_WIDTH = 0.9
SMALLEST_FONT = 8

FELT = (22, 104, 64)
FELT_LETTERING = (132, 184, 140)
RAIL = (74, 45, 28)
WHITE = (250, 249, 244)
BLACK = (28, 28, 32)
RED = (200, 30, 40)
GOLD = (255, 212, 92)
LOSS = (255, 160, 150)
SHOE_DEALT = (14, 70, 43)
CARD_EDGE = (110, 110, 110)
CARD_BACK = (36, 62, 138)
CARD_BACK_PATTERN = (110, 134, 200)

Colour = tuple[int, int, int]


def picture(scene: Scene) -> NDArray[np.uint8]:
    image = _felt().copy()
    pen = ImageDraw.Draw(image)
    _draw_signs(pen, scene)
    _draw_dealer(image, pen, scene)

    # Every hand gets the same width, `room`. A seat with no cards counts as one hand.
    hands_by_seat = [max(len(seat.hands), 1) for seat in scene.seats]
    room = min((WIDTH - 2 * MARGIN) / sum(hands_by_seat), MOST_ROOM)
    left = (WIDTH - room * sum(hands_by_seat)) / 2
    for seat, hands in zip(scene.seats, hands_by_seat, strict=True):
        _draw_seat(image, pen, seat, left, room)
        left += hands * room
    return np.array(image.reduce(2))


def _draw_dealer(image: Image.Image, pen: ImageDraw.ImageDraw, scene: Scene) -> None:
    cards: list[Card | None] = list(scene.dealer)
    if scene.hole_down:
        cards.append(None)
    gaps = len(cards) - 1
    step = min(CARD_WIDTH + DEALER_CARD_GAP, MOST_DEALER_SPREAD / max(gaps, 1))
    for index, card in enumerate(cards):
        _draw_card(image, card, CENTRE + step * (index - gaps / 2), DEALER_CARDS_TOP, scale=1)
    total = f": {scene.dealer.label}" if len(scene.dealer) > 1 else ""
    _write(pen, (CENTRE, DEALER_LABEL_Y), f"Dealer{total}", 36, WHITE)


def _draw_signs(pen: ImageDraw.ImageDraw, scene: Scene) -> None:
    """Draw all that is not a hand: the rules on the felt, the prompt, the count and the shoe."""
    rules = scene.rules
    pays = Fraction(rules.blackjack_pays).limit_denominator(100)
    payout = f"BLACKJACK PAYS {pays.numerator} TO {pays.denominator}"
    _write(pen, (CENTRE, PAYOUT_Y), payout, 44, FELT_LETTERING)
    if scene.prompt:
        _write(pen, (CENTRE, PROMPT_Y), scene.prompt.capitalize(), 32, GOLD)
    else:
        soft_17 = "Dealer hits soft 17" if rules.hit_soft_17 else "Dealer stands on all 17s"
        _write(pen, (CENTRE, PROMPT_Y), soft_17, 32, FELT_LETTERING)
    _write(pen, (CENTRE, RULES_Y), ", ".join(unusual_rules(rules)).upper(), 26, FELT_LETTERING)

    for line, text in enumerate(scene.count.split(", ")):
        y = CORNER_Y + CORNER_LINE_HEIGHT * line
        _write(pen, (CORNER_INSET, y), text.capitalize(), 34, WHITE, anchor="lm")

    right = WIDTH - CORNER_INSET
    left = right - SHOE_BAR_WIDTH
    top, bottom = SHOE_BAR_TOP, SHOE_BAR_BOTTOM
    _write(pen, (right, CORNER_Y), f"Shoe {scene.dealt:.0%} dealt", 34, WHITE, anchor="rm")
    pen.rectangle((left, top, right, bottom), WHITE)
    pen.rectangle((left, top, left + SHOE_BAR_WIDTH * scene.dealt, bottom), SHOE_DEALT)
    cut = left + SHOE_BAR_WIDTH * rules.penetration
    pen.line((cut, top - CUT_CARD_OVERHANG, cut, bottom + CUT_CARD_OVERHANG), GOLD, width=6)


def _draw_seat(
    image: Image.Image, pen: ImageDraw.ImageDraw, seat: SeatScene, left: float, room: float
) -> None:
    for index, hand in enumerate(seat.hands):
        _draw_hand(image, pen, hand, left + (index + 0.5) * room, room)
    width = room * max(len(seat.hands), 1)
    middle = left + width / 2
    _write(pen, (middle, NAME_Y), seat.name, 36, WHITE, width=width)
    won = ""
    if seat.won is not None:
        won = f"   {seat.won:+g}" if seat.won else "   push"
    colour = LOSS if (seat.won or 0) < 0 else GOLD
    _write(pen, (middle, STAKE_Y), seat.stake + won, 36, colour, width=width)


def _draw_hand(
    image: Image.Image, pen: ImageDraw.ImageDraw, shown: HandScene, middle: float, room: float
) -> None:
    """Fan a hand's cards out, shrunk if they need more than `room`, with its label beneath."""
    covered = len(shown.hand) - 1
    scale = min(1, HAND_SHARE_OF_ROOM * room / (CARD_WIDTH + FAN_STEP * covered))
    rise = min(RISE_PER_CARD, MOST_RISE / max(covered, 1))
    for index, card in enumerate(shown.hand):
        top = HAND_BOTTOM - scale * (CARD_HEIGHT + rise * index)
        _draw_card(image, card, middle + scale * FAN_STEP * (index - covered / 2), top, scale)
    if shown.active:
        half_width = min(room * 0.45, 110)
        top, bottom = HAND_LABEL_Y - HIGHLIGHT_RADIUS, HAND_LABEL_Y + HIGHLIGHT_RADIUS
        highlight = (middle - half_width, top, middle + half_width, bottom)
        pen.rounded_rectangle(highlight, HIGHLIGHT_RADIUS, GOLD)
    colour = BLACK if shown.active else WHITE
    _write(pen, (middle, HAND_LABEL_Y), shown.label, 34, colour, width=room)


def _draw_card(
    image: Image.Image, card: Card | None, middle: float, top: float, scale: float
) -> None:
    face = _card_image(card).resize((round(CARD_WIDTH * scale), round(CARD_HEIGHT * scale)))
    image.paste(face, (round(middle - face.width / 2), round(top)), face)


def _write(
    pen: ImageDraw.ImageDraw,
    at: tuple[float, float],
    text: str,
    size: int,
    colour: Colour,
    anchor: str = "mm",
    width: float = WIDTH,
) -> None:
    """Write text at font `size`, or smaller if it would not fit in `width`.

    `anchor` says which point of the text lies `at`: "mm" its centre, "lm" its left, "rm" its right.
    """
    font = _font if text.isascii() else _font_with_accents
    fit = min(1, TEXT_SHARE_OF_WIDTH * width / max(pen.textlength(text, font(size)), 1))
    pen.text(at, text, colour, font(max(int(size * fit), SMALLEST_FONT)), anchor)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _font_with_accents(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The font that comes with Matplotlib, which has the Latin, Greek and Cyrillic alphabets."""
    from matplotlib import get_data_path

    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)


@functools.cache
def _felt() -> Image.Image:
    """The empty table: green felt that darkens away from its centre, inside a wooden rail."""
    # x and y run from -1 to 1. For `ogrid`, an imaginary step is a number of points.
    y, x = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    light_at_centre, falloff = 1.1, 0.17
    light = light_at_centre - falloff * (y**2 + x**2)
    cloth = Image.fromarray((light[..., None] * FELT).astype(np.uint8))
    outline = Image.new("L", cloth.size)
    rail_width = 22
    inside_rail = (rail_width, rail_width, WIDTH - rail_width, HEIGHT - rail_width)
    ImageDraw.Draw(outline).rounded_rectangle(inside_rail, radius=70, fill=255)
    return Image.composite(cloth, Image.new("RGB", cloth.size, RAIL), outline)


@functools.cache
def _card_image(card: Card | None) -> Image.Image:
    """The face of a card, or for None the back of one."""
    image = Image.new("RGBA", (CARD_WIDTH, CARD_HEIGHT))
    pen = ImageDraw.Draw(image)
    whole_card = (0, 0, CARD_WIDTH - 1, CARD_HEIGHT - 1)
    pen.rounded_rectangle(whole_card, radius=14, fill=WHITE, outline=CARD_EDGE, width=2)
    if card is None:
        inside_border = (10, 10, CARD_WIDTH - 11, CARD_HEIGHT - 11)
        pen.rounded_rectangle(inside_border, radius=8, fill=CARD_BACK)
        for x in range(33, CARD_WIDTH - 20, 28):
            for y in range(35, CARD_HEIGHT - 20, 35):
                _draw_suit(pen, Suit.DIAMONDS, (x, y), 13, CARD_BACK_PATTERN)
        return image
    colour = RED if card.suit.is_red else BLACK
    # The rank and a small suit go in the corner that a fan leaves in view. A large suit goes below.
    font = _font(40 if card.rank == 10 else 46)
    pen.text((28, 32), card.rank.symbol, colour, font, "mm", stroke_width=1)
    _draw_suit(pen, card.suit, (28, 78), 17, colour)
    _draw_suit(pen, card.suit, (94, 142), 42, colour)
    return image


def _draw_suit(
    pen: ImageDraw.ImageDraw, suit: Suit, at: tuple[float, float], size: float, colour: Colour
) -> None:
    """Draw a suit's symbol, centred on `at`. Shapes are in units of `size`, half its height."""

    def fill(xs: Any, ys: Any) -> None:
        pen.polygon(
            [(at[0] + size * x, at[1] + size * y) for x, y in zip(xs, ys, strict=True)], colour
        )

    # A heart is the curve x = sin(t)^3, y = (13 cos t - 5 cos 2t - 2 cos 3t - cos 4t) / 15.
    # A spade is a heart upside down, and a club is overlapping circles.
    t = np.linspace(0, 2 * np.pi, 80)
    heart_x = np.sin(t) ** 3
    heart_y = (13 * np.cos(t) - 5 * np.cos(2 * t) - 2 * np.cos(3 * t) - np.cos(4 * t)) / 15
    if suit == Suit.DIAMONDS:
        fill([0, 0.75, 0, -0.75], [-1, 0, 1, 0])
    elif suit == Suit.HEARTS:
        fill(0.95 * heart_x, -heart_y - 0.15)
    elif suit == Suit.SPADES:
        fill(0.88 * heart_x, 0.85 * heart_y - 0.05)
    else:
        for x, y in ((0, -0.52), (-0.48, 0.18), (0.48, 0.18), (0, -0.1)):
            fill(x + 0.43 * np.cos(t), y + 0.43 * np.sin(t))
    if not suit.is_red:
        fill([0, 0.3, -0.3], [0, 1, 1])  # the stem

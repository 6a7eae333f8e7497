"""A scene as a picture of a card table. It is drawn at twice the size and reduced, to smooth it."""

import functools
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from blackjack_env.game.cards import Card, Suit
from blackjack_env.game.wording import unusual_rules
from blackjack_env.render.scene import HandScene, Scene, SeatScene

WIDTH, HEIGHT = 1600, 1000
CARD_WIDTH, CARD_HEIGHT = 150, 210
FAN = 52
"""How much of a covered card stays in view."""
MARGIN = 50

FELT, RAIL, PRINT = (22, 104, 64), (74, 45, 28), (132, 184, 140)
WHITE, BLACK, RED = (250, 249, 244), (28, 28, 32), (200, 30, 40)
GOLD, BACK, LOSS = (255, 212, 92), (36, 62, 138), (255, 160, 150)

Colour = tuple[int, int, int]


def picture(scene: Scene) -> NDArray[np.uint8]:
    image = _felt().copy()
    pen = ImageDraw.Draw(image)
    _draw_signs(pen, scene)

    cards: list[Card | None] = [*scene.dealer, *[None] * scene.hole_down]
    step = min(CARD_WIDTH + 12, 520 / max(len(cards) - 1, 1))
    for index, card in enumerate(cards):
        _lay(image, card, WIDTH / 2 + step * (index - (len(cards) - 1) / 2), 70, 1)
    total = f": {scene.dealer.label}" if len(scene.dealer) > 1 else ""
    _write(pen, (WIDTH / 2, 315), f"Dealer{total}", 36, WHITE)

    shares = [max(len(seat.hands), 1) for seat in scene.seats]
    room = min((WIDTH - 2 * MARGIN) / sum(shares), 400)
    left = (WIDTH - room * sum(shares)) / 2
    for seat, share in zip(scene.seats, shares, strict=True):
        _draw_seat(image, pen, seat, left, room)
        left += share * room
    return np.array(image.reduce(2))


def _draw_signs(pen: ImageDraw.ImageDraw, scene: Scene) -> None:
    rules = scene.rules
    pays = Fraction(rules.blackjack_pays).limit_denominator(100)
    _write(
        pen, (WIDTH / 2, 400), f"BLACKJACK PAYS {pays.numerator} TO {pays.denominator}", 44, PRINT
    )
    soft_17 = "Dealer hits soft 17" if rules.hit_soft_17 else "Dealer stands on all 17s"
    prompt = scene.prompt.capitalize()
    _write(pen, (WIDTH / 2, 455), prompt or soft_17, 32, GOLD if prompt else PRINT)
    _write(pen, (WIDTH / 2, 492), ", ".join(unusual_rules(rules)).upper(), 26, PRINT)

    for line, text in enumerate(scene.count.split(", ")):
        _write(pen, (70, 90 + 46 * line), text.capitalize(), 34, WHITE, "lm")
    left, right = WIDTH - 370, WIDTH - 70
    _write(pen, (right, 90), f"Shoe {scene.dealt:.0%} dealt", 34, WHITE, "rm")
    pen.rectangle((left, 125, right, 150), WHITE)
    pen.rectangle((left, 125, left + (right - left) * scene.dealt, 150), (14, 70, 43))
    cut = left + (right - left) * rules.penetration
    pen.line((cut, 117, cut, 158), GOLD, 6)


def _draw_seat(
    image: Image.Image, pen: ImageDraw.ImageDraw, seat: SeatScene, left: float, room: float
) -> None:
    for index, hand in enumerate(seat.hands):
        _draw_hand(image, pen, hand, left + (index + 0.5) * room, room)
    width = room * max(len(seat.hands), 1)
    middle = left + width / 2
    _write(pen, (middle, 870), seat.name, 36, WHITE, width=width)
    won = ""
    if seat.won is not None:
        won = f"   {seat.won:+g}" if seat.won else "   push"
    colour = LOSS if (seat.won or 0) < 0 else GOLD
    _write(pen, (middle, 920), seat.stake + won, 36, colour, width=width)


def _draw_hand(
    image: Image.Image, pen: ImageDraw.ImageDraw, shown: HandScene, middle: float, room: float
) -> None:
    extra = len(shown.hand) - 1
    scale = min(1, 0.92 * room / (CARD_WIDTH + FAN * extra))
    rise = min(18, 44 / max(extra, 1))  # any higher, and the cards reach the printed rules
    for index, card in enumerate(shown.hand):
        top = 775 - scale * (CARD_HEIGHT + rise * index)
        _lay(image, card, middle + scale * FAN * (index - extra / 2), top, scale)
    if shown.active:
        half = min(room * 0.45, 110)
        pen.rounded_rectangle((middle - half, 790, middle + half, 836), 23, GOLD)
    _write(pen, (middle, 813), shown.label, 34, BLACK if shown.active else WHITE, width=room)


def _lay(image: Image.Image, card: Card | None, middle: float, top: float, scale: float) -> None:
    face = _card(card).resize((round(CARD_WIDTH * scale), round(CARD_HEIGHT * scale)))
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
    font = _font if text.isascii() else _font_with_accents
    fit = min(1, 0.9 * width / max(pen.textlength(text, font(size)), 1))
    pen.text(at, text, colour, font(max(int(size * fit), 8)), anchor)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _font_with_accents(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Matplotlib's own, which has the Latin, Greek and Cyrillic alphabets."""
    from matplotlib import get_data_path

    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)


@functools.cache
def _felt() -> Image.Image:
    rows, columns = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    light = 1.1 - 0.17 * (rows**2 + columns**2)
    cloth = Image.fromarray((light[..., None] * FELT).astype(np.uint8))
    outline = Image.new("L", cloth.size)
    ImageDraw.Draw(outline).rounded_rectangle((22, 22, WIDTH - 22, HEIGHT - 22), 70, 255)
    return Image.composite(cloth, Image.new("RGB", cloth.size, RAIL), outline)


@functools.cache
def _card(card: Card | None) -> Image.Image:
    """None is the back of a card."""
    image = Image.new("RGBA", (CARD_WIDTH, CARD_HEIGHT))
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, CARD_WIDTH - 1, CARD_HEIGHT - 1), 14, WHITE, (110, 110, 110), 2)
    if card is None:
        pen.rounded_rectangle((10, 10, CARD_WIDTH - 11, CARD_HEIGHT - 11), 8, BACK)
        for x in range(33, CARD_WIDTH - 20, 28):
            for y in range(35, CARD_HEIGHT - 20, 35):
                _draw_suit(pen, Suit.DIAMONDS, (x, y), 13, (110, 134, 200))
        return image
    colour = RED if card.suit.is_red else BLACK
    font = _font(40 if card.rank == 10 else 46)
    pen.text((28, 32), card.rank.symbol, colour, font, "mm", stroke_width=1)
    _draw_suit(pen, card.suit, (28, 78), 17, colour)
    _draw_suit(pen, card.suit, (94, 142), 42, colour)
    return image


def _draw_suit(
    pen: ImageDraw.ImageDraw, suit: Suit, at: tuple[float, float], size: float, colour: Colour
) -> None:
    def fill(xs: Any, ys: Any) -> None:
        pen.polygon(
            [(at[0] + size * x, at[1] + size * y) for x, y in zip(xs, ys, strict=True)], colour
        )

    turn = np.linspace(0, 2 * np.pi, 80)
    lobes = np.sin(turn) ** 3
    dip = (13 * np.cos(turn) - 5 * np.cos(2 * turn) - 2 * np.cos(3 * turn) - np.cos(4 * turn)) / 15
    if suit == Suit.DIAMONDS:
        fill([0, 0.75, 0, -0.75], [-1, 0, 1, 0])
    elif suit == Suit.HEARTS:
        fill(0.95 * lobes, -dip - 0.15)
    elif suit == Suit.SPADES:
        fill(0.88 * lobes, 0.85 * dip - 0.05)
    else:
        for x, y in ((0, -0.52), (-0.48, 0.18), (0.48, 0.18), (0, -0.1)):
            fill(x + 0.43 * np.cos(turn), y + 0.43 * np.sin(turn))
    if not suit.is_red:
        fill([0, 0.3, -0.3], [0, 1, 1])

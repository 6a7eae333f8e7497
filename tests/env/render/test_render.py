import numpy as np

from tests.helpers import Dealt


def test_the_text_picture():
    assert Dealt("8s Th 8d 7 3c", render_mode="ansi").play("split").env.render() == (
        "Dealer  10♥ ??\n"
        "You     8♠ 3♣ (11) < / 8♦ (8)  bet 1\n"
        "shoe 2% dealt | running count +0, true count +0.0\n"
    )


def test_the_picture_shows_suits():
    red, black = (
        Dealt(f"8{suit} T 9{suit} 7", render_mode="rgb_array").env.render() for suit in "hs"
    )
    assert (red.shape, red.dtype) == ((500, 800, 3), np.uint8)
    assert (red == (200, 30, 40)).all(axis=2).sum() > (black == (200, 30, 40)).all(
        axis=2
    ).sum() + 500

import pytest

from blackjack_env import Card, Hand, Rank, Suit


def test_cards():
    assert Card.parse("Qc") == Card(Rank.QUEEN, Suit.CLUBS) == Card(12, 0)
    assert [str(Card.parse(text)) for text in ("Qc", "10♥", "as")] == [
        "Queen of Clubs",
        "10 of Hearts",
        "Ace of Spades",
    ]
    with pytest.raises(ValueError, match="needs a suit"):
        Card.parse("Q")


@pytest.mark.parametrize(
    ("hand", "facts"),
    [
        (Hand("A K"), (21, True, False, True, False)),
        (Hand("A K", from_split=True), (21, True, False, False, False)),
        (Hand("A Ks", natural="black-jack"), (21, True, False, False, False)),
        (Hand("A A"), (12, True, True, False, False)),
        (Hand("K T"), (20, False, True, False, False)),
        (Hand("A 6 9"), (16, False, False, False, False)),
        (Hand("K Q 2"), (22, False, False, False, True)),
        (Hand(), (0, False, False, False, False)),
    ],
)
def test_hands(hand, facts):
    assert (hand.total, hand.is_soft, hand.is_pair, hand.is_blackjack, hand.is_bust) == facts

"""Where each feature sits in an observation, and what it is multiplied by.

Scales bring typical values near one, for neural networks. They are powers of two, so that decoding
is exact.
"""

from blackjack_env.kernel.codes import FIRST_BET

LOWEST_TOTAL = 4
BUST_TOTAL = 22

# Every observation starts with the hand.
LEGAL = 0  # one flag for each Action
BETTING = LEGAL + FIRST_BET
CAN_SIT_OUT = BETTING + 1
TOTAL = CAN_SIT_OUT + 1  # one-hot: 4 to 21, then bust
UPCARD = TOTAL + BUST_TOTAL - LOWEST_TOTAL + 1  # one-hot: ace to ten
SOFT = UPCARD + 10
PAIR = SOFT + 1
BLACKJACK = PAIR + 1
CARDS = BLACKJACK + 1
SPLITS = CARDS + 1
BET = SPLITS + 1

# "count", "composition" and "cards" go on with the shoe. A trip's bankroll comes last of all.
DEPTH = BET + 1
RUNNING_COUNT = DEPTH + 1
TRUE_COUNT = RUNNING_COUNT + 1
SHARES = TRUE_COUNT + 1  # ace to ten: the unseen share minus the share in a full shoe
SHOWN = DEPTH + 1  # ace to ten, in place of the counts
SHOWN_CARDS = slice(SHOWN, SHOWN + 10)

CARDS_SCALE = 1 / 4
SPLITS_SCALE = 1 / 2
BET_SCALE = 1 / 8
RUNNING_COUNT_SCALE = 1 / 16
TRUE_COUNT_SCALE = 1 / 4
SHARES_SCALE = 32.0
SHOWN_SCALE = 1 / 2

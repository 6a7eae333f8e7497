"""`python -m blackjack_train` is `blackjack-rl`."""

import sys

from blackjack_train.cli import main

if __name__ == "__main__":
    sys.exit(main())

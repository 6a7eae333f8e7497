"""`blackjack-rl compare` is `evaluate`, for several agents."""

import functools

from blackjack_train.cli.commands import evaluate

add_flags = functools.partial(evaluate.add_flags, agents="+")
run = evaluate.run

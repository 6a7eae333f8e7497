"""What an unbalanced running count says about the shoe, at the depths where it comes up.

Beside a hand and an upcard, let s of the other N cards have been seen. The running count is then
close to Gaussian, as for a sample without replacement:

    mean = initial count + the hand's and the upcard's tags + s * mean tag
    variance = variance of a tag * s * (N - s) / (N - 1)

So a count near the initial one is mostly met early, in a neutral shoe, and one near the pivot late.
"""

import numpy as np

from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.simulation.blocks import CARDS_IN_A_HAND
from blackjack_env.game.settings import Settings
from blackjack_env.support.array_types import Floats

RAREST = 1e-4
"""Running counts that fewer decisions than this share are made at are left out."""
FEWEST_LEFT = 5
HAND_AND_UPCARD = 3
LEAST_VARIANCE = 0.2
"""Off the top the count is certain. A Gaussian this narrow has nearly all its weight on one."""


def mixtures_by_running_count(
    settings: Settings, tilts: Floats, in_hand: float
) -> tuple[Floats, Floats]:
    """The whole running counts that come up, and for each a weight on every one of `tilts`.

    A tilt is how rich a shoe is, as a Hi-Lo true count. For any quantity that is known at `tilts`,
    the weighted sum is its mean at that running count. `in_hand` is the sum of the tags of a hand
    and its upcard.
    """
    rules, system = settings.rules, settings.count_system
    cards, hands = rules.cards - HAND_AND_UPCARD, rules.other_players + 2
    round_starts = np.arange(0, max(rules.penetration * rules.cards, 1), CARDS_IN_A_HAND * hands)
    seen = np.minimum(round_starts + CARDS_IN_A_HAND * rules.other_players, cards - FEWEST_LEFT)
    left, counts = cards - seen, ALL_COUNTS[:, None]

    mean_tag = system.imbalance / system.deck.size
    tag_variance = system.deck.shares @ (np.array(system.tags) - mean_tag) ** 2 or 1
    means = system.initial_count(rules.decks) + in_hand + seen * mean_tag
    variances = np.maximum(tag_variance * seen * left / (cards - 1), LEAST_VARIANCE)
    chances = np.exp(-((counts - means) ** 2) / (2 * variances)) / np.sqrt(2 * np.pi * variances)
    common = chances.mean(axis=1) > RAREST

    # The unseen tags sum to pivot - running count, and would in a neutral shoe to left * mean tag.
    tilt = system.deck.size * (mean_tag - (system.pivot - counts[common]) / left) / system.level
    weights = [
        (np.interp(tilt, tilts, corner) * chances[common]).sum(axis=1)
        for corner in np.eye(len(tilts))
    ]
    totals = chances[common].sum(axis=1, keepdims=True)
    return ALL_COUNTS[common].astype(float), np.column_stack(weights) / totals

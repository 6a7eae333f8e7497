"""What an unbalanced running count says about the shoe, at the depths where it comes up.

After s of N cards, the running count is close to Gaussian, as for a sample without replacement:

    mean = initial count + s * mean tag
    variance = variance of a tag * s * (N - s) / (N - 1)

So a count near the initial one is mostly met early, in a neutral shoe, and one near the pivot late.
"""

import numpy as np

from blackjack_agents.indices import ALL_COUNTS
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import DECK, FULL_SHARES
from blackjack_env.support.array_types import Floats

RAREST = 1e-4
"""Running counts that fewer decisions than this share are made at are left out."""
FEWEST_LEFT = 5


def mixtures_by_running_count(settings: Settings, tilts: Floats) -> tuple[Floats, Floats]:
    """The whole running counts that come up, and for each a weight on every one of `tilts`.

    A tilt is how rich a shoe is, as a Hi-Lo true count. For any quantity that is known at `tilts`,
    the weighted sum is its mean at that running count.
    """
    rules, system = settings.rules, settings.count_system
    first_deal = 2 * (rules.other_players + 1) + 1
    last_deal = min(rules.penetration * rules.cards + first_deal, rules.cards - FEWEST_LEFT)
    seen = np.arange(first_deal, last_deal + 1)
    left, counts = rules.cards - seen, ALL_COUNTS[:, None]

    mean_tag = system.imbalance / DECK
    tag_variance = FULL_SHARES @ (np.array(system.tags) - mean_tag) ** 2 or 1
    means = system.initial_count(rules.decks) + seen * mean_tag
    variances = tag_variance * seen * left / (rules.cards - 1)
    chances = np.exp(-((counts - means) ** 2) / (2 * variances)) / np.sqrt(2 * np.pi * variances)
    common = chances.mean(axis=1) > RAREST

    # The unseen tags sum to pivot - running count, and would in a neutral shoe to left * mean tag.
    tilt = DECK * (mean_tag - (system.pivot - counts[common]) / left) / system.level
    weights = [
        (np.interp(tilt, tilts, corner) * chances[common]).sum(axis=1)
        for corner in np.eye(len(tilts))
    ]
    totals = chances[common].sum(axis=1, keepdims=True)
    return ALL_COUNTS[common].astype(float), np.column_stack(weights) / totals

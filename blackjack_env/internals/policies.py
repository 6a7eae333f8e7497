"""The contract for an agent, and what can be learned of someone else's policy."""

from blackjack_env.engine.policy import (
    ChoosesHands,
    CompiledLoop,
    DeclaredPolicy,
    PredictAdapter,
    Prediction,
    State,
    as_seen_by,
    chosen_hands,
    layout_for,
    stated_keywords,
    stated_version,
)
from blackjack_env.engine.sb3_provenance import (
    RECORDS_OF_TRAINING,
    UNSEEN_WRAPPERS,
    inner_wrappers,
    live_env,
    saw_plain_observations,
    used_a_normalizer,
    without_training_state,
    wrapper_chain,
)
from blackjack_env.engine.space_tags import ENV_IDS, SpaceTag, checked_id, id_of, layout_of_space

__all__ = [
    "ENV_IDS",
    "RECORDS_OF_TRAINING",
    "UNSEEN_WRAPPERS",
    "ChoosesHands",
    "CompiledLoop",
    "DeclaredPolicy",
    "PredictAdapter",
    "Prediction",
    "SpaceTag",
    "State",
    "as_seen_by",
    "checked_id",
    "chosen_hands",
    "id_of",
    "inner_wrappers",
    "layout_for",
    "layout_of_space",
    "live_env",
    "saw_plain_observations",
    "stated_keywords",
    "stated_version",
    "used_a_normalizer",
    "without_training_state",
    "wrapper_chain",
]

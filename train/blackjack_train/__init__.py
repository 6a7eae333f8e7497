"""Training blackjack agents with stable-baselines3. Nothing here imports torch until it is used."""

from typing import TYPE_CHECKING

from blackjack_env import lazy

if TYPE_CHECKING:
    from blackjack_train.dqn import MaskedDQN
    from blackjack_train.training.api import resume, train
    from blackjack_train.training.sweep import sweep
    from blackjack_train.vec_env import make_vec_env

__getattr__ = lazy.exports(
    __name__,
    {
        "dqn": ("MaskedDQN",),
        "training.sweep": ("sweep",),
        "training.api": ("resume", "train"),
        "vec_env": ("make_vec_env",),
    },
)

__all__ = ["MaskedDQN", "make_vec_env", "resume", "sweep", "train"]

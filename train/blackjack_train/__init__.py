"""Training blackjack agents with stable-baselines3. Nothing here imports torch until it is used."""

import lazy_loader

from blackjack_env.support.training_libraries import require_torch

_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    try:
        return _imported(name)
    except ModuleNotFoundError:
        require_torch(name)
        raise

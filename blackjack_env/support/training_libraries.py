"""The light install leaves out torch and stable-baselines3."""

import importlib.util

LIBRARIES = "torch", "stable_baselines3", "sb3_contrib"


class TrainingLibraryError(ModuleNotFoundError):
    """Its message is all that a user needs."""


def require_torch(user: str) -> None:
    for name in LIBRARIES:
        if importlib.util.find_spec(name) is None:
            raise TrainingLibraryError(
                f"{user} needs torch and stable-baselines3; run: pip install sb3-contrib", name=name
            )

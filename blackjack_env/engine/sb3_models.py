"""What a stable-baselines3 model gives away of how it was trained. Nothing here imports one."""

import re
from typing import Any

import numpy as np

UNSEEN_WRAPPERS = {
    *("Monitor", "VecMonitor", "VecCheckNan", "VecVideoRecorder", "RecordEpisodeStatistics"),
    *("OrderEnforcing", "PassiveEnvChecker", "RecordVideo", "RenderCollection", "HumanRendering"),
    *("TimeLimit", "NormalizeReward", "TransformReward", "ClipReward"),
}
"""These change nothing that a policy sees or does."""


def live_env(model: Any) -> Any:
    """Its `VecEnv`, if it has one that holds our tables."""
    venv: Any = model.get_env() if hasattr(model, "get_env") else None
    return venv if hasattr(venv, "has_attr") and venv.has_attr("settings") else None


def wrappers_of(model: Any) -> list[str]:
    """The names of those in its environment that may change what it sees or does."""
    venv, names = live_env(model), []
    while hasattr(venv, "__dict__") and "venv" in vars(venv):
        names.append(type(venv).__name__)
        venv = venv.venv
    return [name for name in names if name not in UNSEEN_WRAPPERS] + inner_wrappers(venv)


def inner_wrappers(venv: Any) -> list[str]:
    """The same for each environment of a `DummyVecEnv` or a `SubprocVecEnv`."""
    if venv is None or not {"envs", "remotes"} & vars(venv).keys():
        return []
    names = re.findall(r"<(\w+)", venv.env_method("__str__", indices=[0])[0])[:-2]
    return [name for name in names if name not in UNSEEN_WRAPPERS]


def normalises(model: object) -> bool:
    """Whether a stable-baselines3 model seems to have been trained under `VecNormalize`.

    It keeps its last observation, and a plain one always has a flag that is exactly 1.
    """
    original, last = getattr(model, "_last_original_obs", None), getattr(model, "_last_obs", None)
    if last is None:  # loading with an environment clears it; off-policy, both are always kept
        return original is not None and hasattr(model, "gae_lambda")
    parts = last.values() if isinstance(last, dict) else [last]
    return original is not None and not all(np.any(part == 1) for part in parts if part.ndim > 1)


def hides_its_observations(model: object) -> bool:
    """Whether it could have been trained under `VecNormalize`, with nothing left to show it."""
    is_bare_policy = hasattr(model, "features_extractor_class")
    off_policy = hasattr(model, "replay_buffer") and getattr(model, "num_timesteps", 0) > 0
    return is_bare_policy or (off_policy and getattr(model, "_last_obs", None) is None)

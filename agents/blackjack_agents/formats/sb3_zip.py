"""Models saved by stable-baselines3."""

import importlib
import io
import json
from pathlib import Path

from blackjack_agents.formats.agent_file import SIZE_LIMIT, UNPACKED_LIMIT
from blackjack_env._support.files import read_archive
from blackjack_env.engine.policy import Policy


def read_model(path: Path, trust: bool) -> Policy:
    """A stable-baselines3 `.zip`. The algorithm is told from its policy's module."""
    if not trust:
        raise ValueError(
            f"{path}: loading a stable-baselines3 .zip can run any code that it holds; "
            "if you trust its source, pass --trust (trust=True in Python)"
        )
    archive = read_archive(path, "a stable-baselines3 model", SIZE_LIMIT, UNPACKED_LIMIT)
    try:
        data = json.loads(archive.read("data"))
        module = data["policy_class"]["__module__"]
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{path} is not a stable-baselines3 model") from None
    algorithms = {
        "table_policy": "blackjack_train:TableDQN",
        "maskable": "sb3_contrib:MaskablePPO",
        "recurrent": "sb3_contrib:RecurrentPPO",
        "qrdqn": "sb3_contrib:QRDQN",
        "dqn": "stable_baselines3:DQN",
        "sac": "stable_baselines3:SAC",
        "td3": "stable_baselines3:TD3",
    }
    actor_critic = "stable_baselines3:PPO" if "clip_range" in data else "stable_baselines3:A2C"
    chosen = next((name for word, name in algorithms.items() if word in module), actor_critic)
    package, algorithm = chosen.split(":")
    loader = getattr(importlib.import_module(package), algorithm)
    model: Policy = loader.load(io.BytesIO(path.read_bytes()), device="cpu")
    return model

"""All that a stage needs to go on from where it stopped, except a DQN's replay buffer."""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.type_aliases import RNNStates

from blackjack_env._support.files import write_atomically
from blackjack_env.engine.tables import STATE_VERSION

_VERSION_OF_KERNEL = {"0928bdd56b75": 1}
"""Release 1.0 marked its tables with a digest of the kernel's sources, in place of a version."""


def save(model: Any, path: Path) -> None:
    _, words, *position = np.random.get_state()
    state = {
        "steps": model.num_timesteps,
        "policy": model.policy.state_dict(),
        "optimizer": model.policy.optimizer.state_dict(),
        "torch_random": torch.get_rng_state(),
        "numpy_random": [np.asarray(words).tolist(), *position],
        "tables_version": STATE_VERSION,
        "pit": [torch.from_numpy(array) for array in model.env.vector.tables.saved()],
        "starts": torch.as_tensor(model._last_episode_starts),
        "memory": tuple(getattr(model, "_last_lstm_states", ())),
    }
    packed = io.BytesIO()
    torch.save(state, packed)
    write_atomically(path, packed.getvalue())


def restore(model: Any, path: Path) -> None:
    try:
        state = torch.load(path, weights_only=True)
        model.policy.load_state_dict(state["policy"])
        model.policy.optimizer.load_state_dict(state["optimizer"])
    except (RuntimeError, EOFError, KeyError, OSError, pickle.UnpicklingError):
        raise ValueError(f"{path} is damaged; delete it to start that stage again") from None
    model.num_timesteps = state["steps"]
    torch.set_rng_state(state["torch_random"])
    words, position, has_spare, spare = state["numpy_random"]
    np.random.set_state(("MT19937", words, position, has_spare, spare))

    model.env.seed(model.seed + state["steps"])
    model._last_obs = model.env.reset()
    model._last_episode_starts = np.ones(model.n_envs, bool)
    version = state.get("tables_version") or _VERSION_OF_KERNEL.get(state["kernel"])
    if version == STATE_VERSION:  # another version's tables differ: keep the new shoes
        tables = model.env.vector.tables
        for array, saved in zip(tables.saved(), state["pit"], strict=True):
            array[:] = saved.numpy()
        model._last_obs = tables.observations.copy()
        model._last_episode_starts = state["starts"].numpy()
        if state["memory"]:
            model._last_lstm_states = RNNStates(*state["memory"])

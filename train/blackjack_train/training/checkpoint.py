"""All that a stage needs to go on from where it stopped, except a DQN's replay buffer."""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.type_aliases import RNNStates

from blackjack_env._support.files import write_atomically
from blackjack_env.kernel.compiler import source_digest

_PIT_ARRAYS = ("tables", "observations", "masks")


def save(model: Any, path: Path) -> None:
    pit = model.env.vector.pit
    _, words, *position = np.random.get_state()
    state = {
        "steps": model.num_timesteps,
        "policy": model.policy.state_dict(),
        "optimizer": model.policy.optimizer.state_dict(),
        "torch_random": torch.get_rng_state(),
        "numpy_random": [np.asarray(words).tolist(), *position],
        "kernel": source_digest(),
        "pit": [torch.from_numpy(getattr(pit, name).view(np.uint8)) for name in _PIT_ARRAYS],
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
    if state["kernel"] == source_digest():  # another kernel's tables differ: keep the new shoes
        pit = model.env.vector.pit
        for name, saved in zip(_PIT_ARRAYS, state["pit"], strict=True):
            getattr(pit, name).view(np.uint8)[:] = saved.numpy()
        model._last_obs = pit.observations.copy()
        model._last_episode_starts = state["starts"].numpy()
        if state["memory"]:
            model._last_lstm_states = RNNStates(*state["memory"])

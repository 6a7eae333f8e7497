"""All that a stage needs to go on from where it stopped, except a DQN's replay buffer."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.type_aliases import RNNStates

from blackjack_env.batches.tables import STATE_VERSION
from blackjack_env.support.files import (
    MEGABYTE,
    as_archive,
    errors_replaced,
    notice,
    read_archive,
    write_atomically,
)
from blackjack_train.table_dqn import TableDQN

SIZE_LIMIT = 1000 * MEGABYTE
_VERSION_OF_KERNEL = {"0928bdd56b75": 1}
"""Release 1.0 marked its tables with a digest of the kernel's sources, in place of a version."""
_VERSIONS_READ = range(1, STATE_VERSION + 1)


def save(model: Any, path: Path, plan: dict[str, Any]) -> None:
    """The one before is kept beside it. `plan` is the run's, which must not change."""
    _, words, *position = np.random.get_state()
    optimizer = getattr(model.policy, "optimizer", None)
    state = {
        "plan": json.dumps(plan),
        "steps": model.num_timesteps,
        "policy": model.policy.state_dict(),
        "optimizer": optimizer.state_dict() if optimizer else None,
        "torch_random": torch.get_rng_state(),
        "numpy_random": [np.asarray(words).tolist(), *position],
        "tables_version": STATE_VERSION,
        "pit": [torch.from_numpy(array) for array in model.env.vector.tables.saved()],
        "starts": torch.as_tensor(model._last_episode_starts),
        "memory": tuple(getattr(model, "_last_lstm_states", ())),
    }
    if isinstance(model, TableDQN):
        state["update"] = torch.from_numpy(model.update.memory.copy())
    packed = io.BytesIO()
    torch.save(state, packed)
    if path.exists():
        path.replace(_previous(path))
    write_atomically(path, packed.getvalue())


def restore(model: Any, path: Path, plan: dict[str, Any]) -> None:
    """From the latest sound checkpoint, if there is any."""
    if (state := _latest(path)) is None:
        return
    edited = (
        f"{path} was made with other settings than run.json now has; undo the edit, or start a "
        "new run"
    )
    if "plan" in state and json.loads(state["plan"]) != plan:
        raise ValueError(edited)
    if isinstance(model, TableDQN):  # an older checkpoint's weights are scaled by this slope
        model.policy.slope = plan["recipe"]["player"]["slope"]
    with errors_replaced(edited):  # release 1.0 kept no plan, so only the shapes can tell
        model.policy.load_state_dict(state["policy"])
        if hasattr(model.policy, "optimizer"):
            model.policy.optimizer.load_state_dict(state["optimizer"])
    model.num_timesteps = state["steps"]
    torch.set_rng_state(state["torch_random"])
    words, position, has_spare, spare = state["numpy_random"]
    np.random.set_state(("MT19937", words, position, has_spare, spare))

    model.env.seed(model.seed + state["steps"])
    model._last_obs = model.env.reset()
    model._last_episode_starts = np.ones(model.n_envs, bool)
    if isinstance(model, TableDQN) and model.policy.is_from_gradients:
        model.take_over_from_gradients(plan["settings"]["reward"])
        return
    if (
        state.get("tables_version") or _VERSION_OF_KERNEL.get(state["kernel"])
    ) not in _VERSIONS_READ:
        notice(f"{path} holds another version's tables, so training goes on with fresh shoes")
        return
    tables = model.env.vector.tables
    with errors_replaced(edited):
        tables.restore([one.numpy() for one in state["pit"]], state.get("tables_version") or 1)
    model._last_obs = tables.observations.copy()
    model._last_episode_starts = state["starts"].numpy()
    if "update" in state:
        model.resume_tables(state["update"].numpy())
    if state["memory"]:
        model._last_lstm_states = RNNStates(*state["memory"])


def _previous(path: Path) -> Path:
    return path.with_suffix(".previous.pt")


def _latest(path: Path) -> dict[str, Any] | None:
    spare = _previous(path)
    if not path.exists():  # a kill can come between moving one checkpoint and writing the next
        return _read(spare) if spare.exists() else None
    try:
        return _read(path)
    except ValueError:
        if not spare.exists():
            raise
    state = _read(spare)
    notice(f"{path} is damaged, so training goes on from the checkpoint before it")
    path.unlink()  # or the next save would move it over the sound one
    return state


def _read(path: Path) -> dict[str, Any]:
    """Torch checks none of its own checksums, and damaged tables could crash the kernel."""
    with errors_replaced(
        f"{path} is damaged; delete it to go back to the one before, or to the start"
    ):
        members = read_archive(path, "a checkpoint", SIZE_LIMIT, SIZE_LIMIT)
        state: dict[str, Any] = torch.load(as_archive(members), weights_only=True)
        if not {"steps", "policy", "pit"} <= state.keys():
            raise ValueError("it is some other file of torch's")
    return state

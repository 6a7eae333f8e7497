"""Models saved by stable-baselines3, alone or in an rl-zoo3 run."""

import copy
import hashlib
import importlib
import inspect
import json
import pickle
import re
from pathlib import Path
from typing import Any

from blackjack_agents.external.origins import (
    NORMALIZER,
    NOTES,
    OWNER,
    RECORDS_OF_TRAINING,
    read_notes,
)
from blackjack_agents.formats.agent_file import SIZE_LIMIT, UNPACKED_LIMIT
from blackjack_env.policies.origin import Origin, layout_of_space
from blackjack_env.policies.sb3 import saw_plain_observations, used_a_normalizer
from blackjack_env.support.files import (
    as_archive,
    errors_prefixed,
    errors_replaced,
    read_archive,
    read_bytes,
    read_text,
)
from blackjack_env.support.seeds import isolated_generators
from blackjack_env.support.training_libraries import require_torch

_KEPT = (
    *("action_space", "seed", "n_envs", "gae_lambda", "exploration_rate"),
    *RECORDS_OF_TRAINING,
)
"""The attributes of a saved model that say how it was trained."""
_TABLE_POLICY = "blackjack_train.table_policy"


class SavedModel:
    """The policy in a zip of any algorithm, with what the zip says of its training."""

    predicts_by_its_policy = True
    """This tells the evaluator that `predict` adds nothing to the policy's own."""

    def __init__(self, policy: Any, data: dict[str, Any], stored: Origin) -> None:
        self.policy, self.stored = policy, stored
        self.observation_space = data["observation_space"]
        vars(self).update({name: data[name] for name in data if name in _KEPT})
        if table := data["policy_kwargs"].get("table"):  # a TableDQN stores its keywords here
            self.env_keywords = table

    def predict(self, observation: Any, deterministic: bool = True, **keywords: Any) -> Any:
        if not deterministic and hasattr(self, "exploration_rate"):
            raise ValueError("a DQN's exploration is not in its policy; evaluate DQN.load(...)")
        if "action_masks" not in inspect.signature(self.policy.predict).parameters:
            keywords.pop("action_masks", None)
        return self.policy.predict(observation, deterministic=deterministic, **keywords)


def read_model(path: Path, trust: bool) -> SavedModel:
    require_trust(path, trust)
    members = read_archive(path, "a stable-baselines3 model", SIZE_LIMIT, UNPACKED_LIMIT)
    if not {"data", "policy.pth"} <= members.keys():
        raise ValueError(f"{path} is not a stable-baselines3 model")
    # This import brings in torch, which the package needs nowhere else, so it is made late.
    require_torch(str(path))
    saving = importlib.import_module("stable_baselines3.common.save_util")
    with isolated_generators():
        try:
            data, weights, _ = saving.load_from_zip_file(
                as_archive(members), custom_objects=_not_to_unpickle(members["data"]), device="cpu"
            )
            kind = data["policy_class"]
        except (ImportError, KeyError) as error:
            raise ValueError(f"{path} needs code that cannot be imported here: {error}") from None
        arguments = copy.copy(data["policy_kwargs"])
        takes = {
            name for one in kind.__mro__ for name in inspect.signature(one.__init__).parameters
        }
        arguments |= {"use_sde": True} if data.get("use_sde") else {}
        schedule = [_no_learning] if "lr_schedule" in takes else []
        policy = kind(data["observation_space"], data["action_space"], *schedule, **arguments)
    policy.load_state_dict(weights["policy"])
    with errors_prefixed(path):
        notes = read_notes(members[NOTES]) if NOTES in members else Origin()
    return SavedModel(policy, data, notes.over(Origin(lost=_zoo_wrapper(path))))


def _not_to_unpickle(data: bytes) -> dict[str, Any]:
    """Values for the entries of a zip's `data` that may name classes of an earlier release."""
    unused: dict[str, Any] = {"learning_rate": 0.0, "lr_schedule": _no_learning}
    if json.loads(data)["policy_class"].get("__module__") == _TABLE_POLICY:
        unused["policy_class"] = importlib.import_module(_TABLE_POLICY).TablePolicy
    return unused


def _no_learning(progress_remaining: float) -> float:
    return 0.0


def read_normalizer(path: Path, trust: bool) -> Any:
    """Unpickle a saved `VecNormalize`, if the user trusts the file."""
    require_trust(path, trust)
    pickled, wrong = read_bytes(path, SIZE_LIMIT), f"{path} is damaged, or is no VecNormalize"
    with errors_replaced(wrong):
        normalizer = pickle.loads(pickled)
    if "norm_obs" not in getattr(normalizer, "__dict__", ()):
        raise ValueError(wrong)
    return normalizer


def zoo_model(folder: Path) -> Path | None:
    """The model of an rl-zoo3 run: the `<id>.zip` that has a folder `<id>` beside it."""
    return next(
        (path for path in sorted(folder.glob("*.zip")) if path.with_suffix("").is_dir()), None
    )


def normalizer_of(path: Path, model: SavedModel) -> Path | None:
    """The normaliser that rl-zoo3 or `BenchmarkCallback` left beside a model's zip, if any."""
    if model.stored.normalizer is False:
        return None
    places = (folder / NORMALIZER for folder in _zoo_notes(path))
    found = next((place for place in places if place.exists()), None)
    if found is None:
        return None
    had_none = not model.stored.env_id and used_a_normalizer(model, None) is False
    saw_plain = (layout := layout_of_space(model.observation_space)) and saw_plain_observations(
        model, layout
    )
    changes_observations = read_normalizer(found, trust=True).norm_obs  # as the zip was trusted
    if _is_of_another_model(found, path) or (changes_observations and (had_none or saw_plain)):
        raise ValueError(
            f"{found} is not from the training of {path}; pass normalizer= with the right file "
            "(--normalizer), or False if it had none"
        )
    return found


def _zoo_wrapper(model: Path) -> str | None:
    """The setting of an rl-zoo3 run that names wrappers, if it has one."""
    configs = (path for folder in _zoo_notes(model) if (path := folder / "config.yml").exists())
    found = re.search(r"\b(vec_)?env_wrapper\b", "".join(map(read_text, configs)))
    return found and f"the {found[0]} of its config.yml"


def _zoo_notes(model: Path) -> list[Path]:
    """The folders in which rl-zoo3 may have kept the settings and the normaliser of a model."""
    runs = (path.parent for path in model.parent.glob("*/args.yml"))
    return [model.with_suffix(""), *runs]


def require_trust(path: Path, trust: bool) -> None:
    if not trust:
        raise ValueError(
            f"{path}: loading a stable-baselines3 file or a pickle can run any code that it holds; "
            "if you trust its source, pass --trust (trust=True in Python)"
        )


def _is_of_another_model(normalizer: Path, model: Path) -> bool:
    """Whether the normaliser was saved with some other zip than this one."""
    owner = normalizer.with_name(OWNER)
    return owner.exists() and read_text(owner) != hashlib.sha256(model.read_bytes()).hexdigest()

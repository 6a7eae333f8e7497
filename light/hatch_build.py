"""Gives the light install the metadata of the whole one, less the libraries for training."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

FOR_TRAINING = "sb3-contrib", "stable-baselines3", "torch"


class WithoutTorch(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        whole = tomllib.loads(Path(self.root, "..", "pyproject.toml").read_text("utf-8"))["project"]
        metadata |= {name: whole[name] for name in metadata["dynamic"]}
        metadata["dependencies"] = [
            one for one in whole["dependencies"] if not one.startswith(FOR_TRAINING)
        ]

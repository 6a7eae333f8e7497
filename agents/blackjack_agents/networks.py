"""Trained networks, run in NumPy. Each takes whole observations: input scaling is folded in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]


@dataclass(frozen=True)
class Perceptron:
    """Layers of (inputs x outputs weights, biases), with ReLU between them."""

    layers: tuple[tuple[Array, Array], ...]

    def __call__(self, values: Array) -> Array:
        for depth, (weights, biases) in enumerate(self.layers):
            if depth:
                np.maximum(values, np.float32(0), out=values)
            values = values @ weights
            values += biases
        return values

    def arrays(self, name: str) -> dict[str, Array]:
        return {
            f"{name}.{depth}.{part}": array
            for depth, layer in enumerate(self.layers)
            for part, array in zip(("weights", "biases"), layer, strict=True)
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], name: str) -> "Perceptron | None":
        depths = range(sum(key.startswith(f"{name}.") for key in arrays) + 1 >> 1)
        layers = [(arrays[f"{name}.{at}.weights"], arrays[f"{name}.{at}.biases"]) for at in depths]
        return cls(tuple(layers)) if layers else None


@dataclass(frozen=True)
class Memory:
    """An LSTM cell. Gates are in PyTorch's order: input, forget, candidate, output."""

    weights: Array
    recurrent: Array
    biases: Array

    @property
    def size(self) -> int:
        return len(self.recurrent)

    def __call__(self, inputs: Array, hidden: Array, cell: Array) -> tuple[Array, Array]:
        gates = inputs @ self.weights + hidden @ self.recurrent + self.biases
        let_in, keep, _, let_out = np.split(0.5 + 0.5 * np.tanh(0.5 * gates), 4, axis=1)
        cell = keep * cell + let_in * np.tanh(gates[:, 2 * self.size : 3 * self.size])
        return let_out * np.tanh(cell), cell

    def arrays(self) -> dict[str, Array]:
        return {f"memory.{part}": array for part, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Memory | None":
        if not any(key.startswith("memory.") for key in arrays):
            return None
        return cls(*(arrays[f"memory.{part}"] for part in ("weights", "recurrent", "biases")))

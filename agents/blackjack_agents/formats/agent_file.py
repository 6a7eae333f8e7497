"""Saved agents: an `.npz` of plain arrays and one JSON text. Nothing in it is ever unpickled."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from blackjack_agents.agent import TrainedAgent
from blackjack_agents.players.learned.hand_table import new_squares
from blackjack_agents.players.learned.measures import as_measured
from blackjack_agents.players.learned.network_agent import network_agent, networks_of
from blackjack_agents.players.learned.networks import Memory, Perceptron
from blackjack_agents.players.learned.rows import WEIGHTS, new_rows, rows_from_terms
from blackjack_agents.players.learned.side_values import NO_WORTHS
from blackjack_agents.players.learned.table_agent import (
    LEVELS,
    HandTable,
    hand_table_of,
    table_agent,
)
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FIRST_BET
from blackjack_env.observation.released import V1, VERSIONS
from blackjack_env.observation.side_bet_cards import CardReader
from blackjack_env.policies.origin import checked_id
from blackjack_env.support import checks
from blackjack_env.support.files import (
    MEGABYTE,
    array_from_bytes,
    errors_prefixed,
    errors_replaced,
    read_archive,
)

FORMAT = "blackjack-env agent"
VERSION = 5
SIZE_LIMIT = 50 * MEGABYTE
UNPACKED_LIMIT = 200 * MEGABYTE
_NOT_OURS = "damaged, or not an agent saved by blackjack-rl train"


def packed(agent: TrainedAgent) -> bytes:
    """The contents of its file."""
    about: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "settings": {name: agent.trained_at.keywords()[name] for name in agent.env_keywords},
        "training": agent.training,
        "env_version": agent.env_version,
    }
    about["settings"].pop("episode", None)
    arrays: dict[str, Any] = {}
    if table := hand_table_of(agent):
        about["table"] = {"curved": table.curved, "env_id": agent.parts.bettor.origin.env_id}
        arrays |= {f"table.{name}": table.rows[name].astype(np.float32) for name in WEIGHTS}
        arrays |= {"table.levels": table.levels, "table.squares": table.squares.astype(np.float32)}
        if table.side_worths.size:
            arrays["table.side_worths"] = table.side_worths
    for name, network in networks_of(agent).items():
        arrays |= network.arrays(name)
    np.savez_compressed(file := io.BytesIO(), about=np.array(json.dumps(about)), **arrays)
    return file.getvalue()


def read_agent(path: Path, name: str) -> TrainedAgent:
    members = read_archive(path, "a saved agent", SIZE_LIMIT, UNPACKED_LIMIT)
    with errors_prefixed(path):
        with errors_replaced(_NOT_OURS):
            arrays = {
                member.removesuffix(".npy"): array_from_bytes(data)
                for member, data in members.items()
            }
            about = json.loads(str(arrays.pop("about")))
            if about["format"] != FORMAT or not isinstance(about["version"], int):
                raise ValueError(_NOT_OURS)
        if about["version"] > VERSION:
            raise ValueError(
                f"saved in format version {about['version']}, but this release reads up to "
                f"{VERSION}; upgrade blackjack-env"
            )
        try:
            return _assemble(name, about, arrays)
        except (KeyError, TypeError, IndexError, AttributeError) as error:
            raise ValueError(f"damaged: {error} is missing or wrong") from None


def _assemble(name: str, about: dict[str, Any], arrays: dict[str, Any]) -> TrainedAgent:
    if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("damaged: weights must be finite float32 numbers")
    settings = Settings().changed(**about["settings"])
    if "table" in about:
        return _table_of_hands(name, settings, about, arrays)
    if any(array.ndim != (1 if key.endswith("biases") else 2) for key, array in arrays.items()):
        raise ValueError("damaged: weights must be matrices, and biases vectors")
    player, bettor = (Perceptron.from_arrays(arrays, part) for part in ("player", "bettor"))
    memory = Memory.from_arrays(arrays)

    # Before format 4, every network trained on -v0.
    version = VERSIONS[checks.one_of("env_version", about.get("env_version", 0), VERSIONS)]

    # The networks fit if a blank observation goes through them, and comes out in the right shape.
    blank = np.zeros((1, version.layout(settings).width), np.float32)
    try:
        fits = player is None or player(blank).shape in ((1, FIRST_BET), (1, settings.actions))
        if memory:
            blank, _ = memory(blank, *np.zeros((2, 1, memory.size), np.float32))
        fits &= bettor(blank).shape == (1, 1) if bettor else player is not None and not memory
    except ValueError:
        fits = False
    if not fits:
        raise ValueError(f"damaged: its networks do not fit observation={settings.observation!r}")
    return network_agent(name, settings, version, player, bettor, memory, about["training"])


def _table_of_hands(
    name: str, settings: Settings, about: dict[str, Any], arrays: dict[str, Any]
) -> TrainedAgent:
    own, levels, notes = as_measured(settings), arrays["table.levels"], about["table"]
    squares = new_squares(own.rules)
    if about["version"] < 5:
        slope = checks.number("its slope", notes["slope"], 0, 10)
        rows = rows_from_terms(own, slope, arrays["table.cells"], arrays["table.quadratic"])
    else:
        rows = new_rows(own.rules)
        for kind, weights in ({one: rows[one] for one in WEIGHTS} | {"squares": squares}).items():
            if arrays[f"table.{kind}"].shape != weights.shape:
                raise ValueError("damaged: its table does not fit its rules")
            weights[:] = arrays[f"table.{kind}"]
    if levels.shape != LEVELS.shape:
        raise ValueError("damaged: its table does not fit the values of a round")
    side_worths = np.array(arrays.get("table.side_worths", NO_WORTHS), order="C")
    if side_worths.shape != (CardReader.of(V1.layout(own), own.rules.decks).kinds,) * 2:
        raise ValueError("damaged: its table does not fit its side bet")
    curved = checks.flag("curved", notes["curved"])
    table = HandTable(own, rows, curved, levels, squares, side_worths)
    env_id = notes.get("env_id") and checked_id(notes["env_id"])
    return table_agent(name, table, own != settings, env_id, about["training"])

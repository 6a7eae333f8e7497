"""The private parts of other libraries that we rely on. If one fails, that library has changed."""

import numba
import numpy as np
import openpyxl
import pytest
from openpyxl.worksheet._reader import WorkSheetParser
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from blackjack_agents.external.origins import ONLY_FOR_TRAINING
from blackjack_env.kernel import compiler
from blackjack_env.policies import sb3
from blackjack_train import make_vec_env
from tests.helpers import BET_V1, PLAY_V1


@pytest.mark.parametrize("algorithm", [PPO, DQN])
@pytest.mark.parametrize("normalized", [False, True])
def test_a_zip_records_what_its_model_saw(algorithm, normalized, tmp_path):
    """For policies/sb3.py and external/origins.py."""
    env = make_vec_env(PLAY_V1, 4)
    short = {"n_steps": 16, "n_epochs": 1} if algorithm is PPO else {"buffer_size": 100}
    model = algorithm("MlpPolicy", VecNormalize(env) if normalized else env, **short).learn(64)
    model.save(tmp_path / "model.zip")
    loaded, layout = algorithm.load(tmp_path / "model.zip"), env.vector.layout
    assert sb3.used_a_normalizer(loaded, layout) is normalized
    assert sb3.saw_plain_observations(loaded, layout) is not normalized
    buffers = {"replay_buffer", "rollout_buffer"}
    assert set(ONLY_FOR_TRAINING) - buffers <= vars(model).keys()


def test_a_model_goes_on_from_the_attributes_that_a_checkpoint_restores():
    """For training/checkpoint.py."""
    model = RecurrentPPO("MlpLstmPolicy", make_vec_env(BET_V1, 2), n_steps=2, batch_size=4)
    model.learn(4)
    model._last_obs = np.full_like(model._last_obs, 0.5)
    model._last_episode_starts = np.array([True, False])
    model._last_lstm_states.pi[0].fill_(0.25)
    model.learn(4, reset_num_timesteps=False)
    buffer = model.rollout_buffer
    assert (buffer.observations[0] == 0.5).all()
    assert buffer.episode_starts.ravel()[[0, 2]].tolist() == [1, 0]
    assert (buffer.hidden_states_pi[0] == 0.25).all()


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_numba_takes_our_private_options():
    """For kernel/compiler.py."""

    def code_with(**options):
        compiled = numba.njit(**options)(lambda values, others: values[0] + others[0])
        assert compiled(np.ones(1), np.ones(1)) == 2
        return compiled.inspect_llvm(compiled.signatures[0])

    plain, uncounted = code_with(), code_with(_nrt=False)
    unshared = code_with(_nrt=False, pipeline_class=compiler._WithoutOverlap)
    assert "NRT_" in plain
    assert "NRT_" not in uncounted
    assert unshared.count("noalias") > uncounted.count("noalias")

    doubled = numba.njit(pipeline_class=compiler._ForCallers, no_cpython_wrapper=True)(
        lambda one: 2 * one
    )
    assert numba.njit(lambda: doubled(4))() == 8
    assert "available_externally" in doubled.inspect_llvm(doubled.signatures[0])


def test_a_read_only_sheet_gives_its_source_to_the_parser(tmp_path):
    """For strategy_files/files.py."""
    openpyxl.Workbook().save(tmp_path / "book.xlsx")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx", read_only=True)
    with book.worksheets[0]._get_source() as source:
        parser = WorkSheetParser(source, book.worksheets[0]._shared_strings)
        assert [*parser.parse()] == [*parser.row_dimensions] == [*book._date_formats] == []
    book.close()

# The public names. Each is imported when it is first used.
from .callback import BenchmarkCallback as BenchmarkCallback
from .dqn import MaskedDQN as MaskedDQN
from .experiments.sweep import sweep as sweep
from .inventing import invent as invent
from .table_dqn import TableDQN as TableDQN
from .table_policy import TablePolicy as TablePolicy
from .training.api import resume as resume
from .training.api import train as train
from .vec_env import make_vec_env as make_vec_env

# The public names. Each is imported when it is first used.
from . import events as events
from .engine.observation import Sight as Sight
from .game.cards import Card as Card
from .game.cards import Rank as Rank
from .game.cards import Suit as Suit
from .game.counts import COUNT_SYSTEMS as COUNT_SYSTEMS
from .game.hand import Hand as Hand
from .game.rules import PRESETS as PRESETS
from .game.rules import Rules as Rules
from .game.settings import Settings as Settings
from .kernel.codes import Action as Action
from .table.shoe import Deck as Deck
from .table.shoe import Shoe as Shoe
from .table.table import Player as Player
from .table.table import Table as Table
from .wrappers import DiscreteState as DiscreteState
from .wrappers import MaskInObservation as MaskInObservation

"""What a game is to the rest of the library: checked options, kernels, encoding, notation and drawing."""

import dataclasses
import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from chaoszoo import checks
from chaoszoo.envs.kernels import header, stepping
from chaoszoo.envs.kernels.compiling import specialise
from chaoszoo.envs.symmetries import Symmetries
from chaoszoo.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

States = NDArray[np.uint8]  # [games, state_size]; the bytes mean something only to the game's kernels
Move = SupportsIndex | str  # an action, or its notation
Names = tuple[str, str]  # of player 0 and player 1
SEATS: Names = ("player_0", "player_1")


class Result(NamedTuple):
    """How a game ended.

    Attributes:
        winner: 0 or 1, or None for a draw.
        scores: The points of player 0 and of player 1.
        reason: Why it ended: `"forfeit"`, or one of the reasons on the game's page.
    """

    winner: int | None
    scores: tuple[float, float]
    reason: str


class Plane(NamedTuple):
    """One channel of an observation, and the range of its values."""

    name: str
    low: int = 0
    high: int = 1


class Game(ABC):
    """A game with its options settled. It holds no position, never changes, and can be shared.

    `make_game` makes one from the keywords in `options`. To add a game, subclass this.

    Attributes:
        name: The name that `make_game` takes.
        title: The name to show to people.
        num_actions: How many actions there are, legal or not.
        score_scale: What a difference in points is divided by to make the "score" reward. It is about the largest lead
            that the game allows.
        planes: The `name`, `low` and `high` of each channel of an observation.
        encoding_version: The version of the observations and actions. A checkpoint records it.
        default_opening: How many random moves an evaluation forces at the start of a round.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    encoding_version: ClassVar[int]  # of the observations and actions
    planes: ClassVar[tuple[Plane, ...]]
    stages_are_rounds: ClassVar[bool]  # whether each stage is scored as a game of its own
    default_opening: ClassVar[int]  # random moves that make games differ without deciding them

    options_type: ClassVar[Any]  # a frozen dataclass that checks its fields
    kernels: ClassVar[ModuleType]  # see `kernels.protocol`
    reasons: ClassVar[Mapping[int, str]]
    refusals: ClassVar[Mapping[int, str]]

    canvas: tuple[int, int]
    num_actions: int
    score_scale: float  # what a difference in points is divided by to make the "score" reward
    concession: int = header.NO_ACTION  # the action that gives the game up, which no search needs to try
    move_limit: int = 0  # if an option can make games very long
    state_size: int
    tables: NDArray[np.uint8]  # one row: the kernels' `rules` record

    def __init__(self, /, **options: Any) -> None:
        names = [field.name for field in dataclasses.fields(self.options_type)]
        checks.known_keys(f"{self.name} option", options, names)
        self.typed_options = self.options_type(**options)
        self.stepping = specialise(stepping, self.kernels)

    @property
    def options(self) -> dict[str, Any]:
        """Every option that is set, in a form that fits JSON, TOML and `make_game`."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in dataclasses.asdict(self.typed_options).items()
            if value is not None
        }

    @property
    def observation_shape(self) -> tuple[int, int, int]:
        """The shape of one observation: height, width and channels."""
        return (*self.canvas, len(self.planes))

    @functools.cached_property
    def symmetries(self) -> Symmetries:
        """The turns and mirror images that leave the game as it is."""
        return self.find_symmetries()

    @functools.cached_property
    def notation(self) -> tuple[str, ...]:
        """The notation of every action, in order."""
        return tuple(map(self.action_to_text, range(self.num_actions)))

    def checked_states(self, states: Any, count: int | None = None) -> States:
        """Check that `states` is uint8 [`count`, state_size], and return it in a form that kernels can write to."""
        shaped = isinstance(states, np.ndarray) and states.dtype == np.uint8 and states.shape[1:] == (self.state_size,)
        if not shaped or count not in (None, len(states)):
            raise InputError(f"these are not states of {self!r}. Use those of a Position, or of Positions.start.")
        return states.view(np.ndarray) if states.flags.carray else np.array(states, order="C")

    def action(self, move: Move) -> int:
        """Return the action for `move`, which is a number or notation. The move needn't be legal."""
        return self.text_to_action(move) if isinstance(move, str) else self.checked_action(move)

    def checked_action(self, action: Any) -> int:
        """Return `action` as an `int`, or raise an `InputError` if it is no integer in range."""
        if type(action) is int and 0 <= action < self.num_actions:  # the usual case, at every step of an environment
            return action
        try:
            alone = action[0] if getattr(action, "shape", None) == (1,) else action
            number = -1 if isinstance(alone, bool | np.bool_) else operator.index(alone)
        except TypeError:
            number = -1
        if 0 <= number < self.num_actions:
            return number
        hint = " text_to_action turns notation into one." if isinstance(action, str) else tracing_hint(action)
        raise InputError(
            f"an action must be an integer from 0 to {self.num_actions - 1}, not {checks.quoted(action)}.{hint}"
        )

    def place_of(self, action: int) -> int | None:
        """Return the place that `action` is for, as an index into an observation's H × W places, or None.

        For authors of games only. By default, actions cycle over the places.
        """
        action, places = self.checked_action(action), self.canvas[0] * self.canvas[1]
        return action % places if action < self.num_actions // places * places else None

    def explain(self, action: int, refusal: int) -> str:
        """Return a sentence that names a refused `action`, and the rule for the kernels' `refusal` code.

        For authors of games only.
        """
        rule = "the game is over" if refusal == header.GAME_OVER else self.refusals[refusal]
        return f"{self.action_to_text(action)} (action {action}) is illegal: {rule}."

    def why_shut(self, state: States, action: int) -> str | None:
        """Say why no move like the illegal `action` can be made on its place in `state`, or return None if one can.

        For authors of games only.
        """
        return None

    def actions_to(self, board: str) -> list[int]:
        """Return actions that lead from the start to `board`, which is a board as text.

        For authors of games only.
        """
        raise InputError(f"a position of {self.title} can't be made from a board's text. Give its moves.")

    def read_result(self, fields: np.void) -> Result | None:
        """Return the result in `fields`, which is a state's header, or None while the game goes on.

        For authors of games only.
        """
        reason, winner = int(fields["reason"]), int(fields["winner"])
        if reason == header.ONGOING:
            return None
        return Result(
            None if winner == header.NOBODY else winner,
            (float(fields["scores"][0]), float(fields["scores"][1])),
            "forfeit" if reason == header.FORFEIT else self.reasons[reason],
        )

    @abstractmethod
    def action_to_text(self, action: int) -> str:
        """Return the notation of `action`, such as `"Xc3"`."""

    @abstractmethod
    def text_to_action(self, text: str) -> int:
        """Return the action whose notation is `text`."""

    @abstractmethod
    def find_symmetries(self) -> Symmetries:
        """Work out the game's symmetries.

        For authors of games only. Everyone else reads `symmetries`.
        """

    @abstractmethod
    def view(self, state: States) -> Any:
        """Return the position in `state` [1, state_size], as a dataclass of plain values."""

    @abstractmethod
    def to_text(self, state: States) -> str:
        """Return the position in `state` [1, state_size], as text."""

    def draw(self, view: Any, names: Names) -> "Image":
        """Draw `view` as a Pillow image, with the two players' `names`."""
        raise InputError(f"{self.title} has no pictures. Show it as text.")

    def to_picture(self, state: States) -> "Image":
        """Return the position in `state` [1, state_size], as a Pillow image."""
        return self.draw(self.view(state), SEATS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self.typed_options == other.typed_options

    def __hash__(self) -> int:
        return hash(self.typed_options)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self.options), ()

    def __deepcopy__(self, _memo: object) -> "Game":
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.options.items())})"


def tracing_hint(actions: object) -> str:
    first = actions[0] if isinstance(actions, list | tuple) and actions else actions
    if any(kind.__name__ == "Tracer" for kind in type(first).__mro__):
        return " A traced array has no values yet: inside jax.jit or scan, step through jax.experimental.io_callback."
    return ""


def checked_game(game: object) -> Game:
    if not isinstance(game, Game):
        advice = f"make_game({checks.quoted(game)})" if isinstance(game, str) else "make_game"
        raise InputError(f"give a Game, not {checks.quoted(game)}. chaoszoo.{advice} makes one.")
    return game

"""Every setting of a run, with its default, its range and its help."""

import os
import textwrap
from typing import Any, Literal, Self

import tomli_w
from pydantic import ValidationInfo, field_validator, model_validator

from chaoszoo import checks
from chaoszoo.agents.networks.checkpoints import BUILT_IN, Architecture
from chaoszoo.agents.networks.factories import name_of, same_network
from chaoszoo.agents.specs import Solving, parse_agent
from chaoszoo.envs.game import Game
from chaoszoo.envs.registry import GAMES, make_game
from chaoszoo.errors import InputError
from chaoszoo.evaluate.ladders.ladder import ladder_of
from chaoszoo.files import checked_path
from chaoszoo.train.settings import Settings, setting
from chaoszoo.train.variants import MAX_GAMES, MAX_OPENING, Variant, checked_variants, share_out

VERSION = 2  # of the format of recipes
PAST = "past"  # as an opponent, the learner as it was earlier in its run
MACHINE_SETTINGS = ("device", "threads", "ranks", "compile")  # they say where a run trains, and not what it learns

# These say how long a run is, and how it is saved and scored.
BOOKKEEPING = {"minutes", "steps", "save_steps", "save_seconds", "keep_checkpoints"}
BOOKKEEPING |= {"evaluation_games", "evaluate_against", "rating_games"}


class Config(Settings):
    """A run's settings. The defaults suit a plain network in any game, and the shipped recipes improve on them."""

    game: str = setting(..., "The name of the game to learn.", known_as="CleanRL's `env_id`")
    seed: int = setting(0, "Decides the first weights and every game.", 0, 2**63 - 1, known_as="CleanRL's `seed`")
    minutes: float | None = setting(3.0, "The budget, as time. Give this or `steps`, not both.", 1e-3, 1e6)
    steps: int | None = setting(
        None, "The budget, as a number of moves by the learner.", 1, 10**15, known_as="CleanRL's `total_timesteps`"
    )
    start_from: str | None = setting(None, "A checkpoint to fine-tune, or `pretrained` for the newest shipped one.")
    against: str | None = setting(
        None, "An agent that holds one seat of each game. Without it, the learner plays both seats."
    )

    network: str = setting(
        "resnet",
        "The network to train: `graph`, `resnet`, or your own as `module:name`. Both shipped games' own recipes, "
        "`order_and_chaos` and `noise_and_spiral`, use `graph`.",
    )
    width: int = setting(32, "The numbers for each node of `graph`, or the channels of `resnet`.", 2, 512)
    hidden: int = setting(32, "The size of the inner layers of `graph`, or of the value head of `resnet`.", 2, 1024)
    depth: int = setting(
        4,
        "The rounds of messages in `graph`, or the blocks in `resnet`. Fine-tuning `graph` may add rounds, which "
        "start with no effect.",
        1,
        32,
    )
    features: int = setting(
        1,
        "Which set of input features `graph` reads. Fine-tuning may choose a later set than the checkpoint's. The "
        "new features get zero weights, so the run starts out playing as the checkpoint did.",
        1,
        len(BUILT_IN["graph"]),
    )

    games: int = setting(
        256, "How many games are played at once. The ranks share them.", 1, MAX_GAMES, known_as="CleanRL's `num_envs`"
    )
    horizon: int = setting(
        8, "How many moves an iteration plays in each game.", 1, 1024, known_as="CleanRL's `num_steps`"
    )
    starts: str | None = setting(None, "A file of records or openings. Each game begins where one of them ends.")
    opening: int = setting(
        4,
        "A game starts with up to this many random moves. Long openings are drawn more often than short ones.",
        0,
        MAX_OPENING,
    )

    algorithm: Literal["ppo", "gumbel", "teacher"] = setting(
        "ppo", "`ppo` is masked PPO, `gumbel` learns from a Gumbel search, and `teacher` imitates a teacher."
    )
    simulations: int = setting(
        16,
        "The simulations in the search that `gumbel` makes for each move.",
        1,
        10_000,
        known_as="mctx's `num_simulations`",
    )
    considered: int = setting(
        16, "How many actions that search samples at its root.", 1, 80, known_as="mctx's `max_num_considered_actions`"
    )
    value_scale: float = setting(
        0.1, "How much the values count against the logits in that search.", 0.0, 1e3, known_as="mctx's `value_scale`"
    )
    teacher: str | None = setting(
        None, "The agent, or the dataset's `.npz` file, that the `teacher` algorithm learns from."
    )
    fallback_teacher: str | None = setting(
        None,
        "The agent that labels the positions that the teacher `solver` can't prove within its nodes. Without one, "
        "the label is the solver's best guess.",
    )
    student_share: float = setting(
        0.85, "The share of the moves that the student plays in its games with a teacher.", 0.0, 1.0
    )
    buffer_size: int = setting(20_000, "How many of a teacher's newest labels are kept, over all ranks.", 1, 10**7)
    replay_ratio: float = setting(
        2.0, "How many of a teacher's labels are learnt from for each move that is played.", 0.1, 100.0
    )

    optimiser: Literal["soap", "adamw"] = setting("adamw", "The optimiser: SOAP or AdamW.")
    epochs: int = setting(
        1, "How many passes are made over an iteration's moves.", 1, 100, known_as="CleanRL's `update_epochs`"
    )
    minibatches: int = setting(
        4,
        "How many steps the optimiser takes in each pass. A minibatch holds one or more moves of every game, or "
        "one move of an equal part of the games.",
        1,
        4096,
        known_as="CleanRL's `num_minibatches`",
    )
    learning_rate: float = setting(
        0.001,
        "The highest learning rate. The rate rises to it over the first 8 iterations.",
        0.0,
        1e6,
        known_as="CleanRL's `learning_rate`",
    )
    decay_share: float = setting(
        1.0,
        "The rate falls linearly to 0 over this last share of the budget.",
        0.01,
        1.0,
        known_as="CleanRL's `anneal_lr` is a share of 1",
    )
    weight_decay: float = setting(0.01, "The optimiser's decoupled weight decay.", 0.0, 1.0)
    clip: float = setting(
        0.2, "How far PPO lets the ratio of probabilities move from 1.", 0.0, 10.0, known_as="CleanRL's `clip_coef`"
    )
    advantage_lambda: float = setting(
        0.8, "The lambda of PPO's advantages. Nothing is discounted.", 0.0, 1.0, known_as="CleanRL's `gae_lambda`"
    )
    forecast_lambda: float = setting(
        0.8, "The lambda of the returns that the values learn.", 0.0, 1.0, known_as="CleanRL's `gae_lambda`"
    )
    win_weight: float = setting(
        0.5, "The share of the reward that is for winning. The rest is for the final margin of points.", 0.0, 1.0
    )
    forecast_weight: float = setting(
        2.0, "The weight of the value loss.", 0.0, 1e3, known_as="CleanRL's `vf_coef` divided by 2"
    )
    details_weight: float = setting(
        30.0, "The weight of the auxiliary loss, which predicts who will hold each hex.", 0.0, 1e3
    )
    finishing_weight: float = setting(
        0.0,
        "The weight of a PPO loss that teaches moves which win at once. Above 0, every legal move is tried to find "
        "them.",
        0.0,
        1e3,
    )
    entropy: float = setting(
        0.02,
        "PPO's entropy bonus at the start. It moves linearly to `final_entropy`.",
        0.0,
        10.0,
        known_as="CleanRL's `ent_coef`",
    )
    final_entropy: float = setting(0.005, "PPO's entropy bonus at the end.", 0.0, 10.0)

    device: Literal["auto", "cpu", "cuda"] = setting(
        "auto", "Where to train. `auto` is CUDA if torch finds it, and otherwise the CPU.", known_as="CleanRL's `cuda`"
    )
    precision: Literal["auto", "float32", "bfloat16"] = setting(
        "auto",
        "`auto` is bfloat16 where the hardware has it. On a CPU, the layers of `graph` are always float32. Agents "
        "always play in float32.",
    )
    threads: int | None = setting(
        None, "The threads in each process. Given without `ranks`, it keeps the run in one process.", 1, 256
    )
    ranks: int | None = setting(
        None, "How many processes share the games. By default, a run on a CPU starts up to one for each core.", 1, 256
    )
    compile: bool = setting(
        False,
        "Whether `torch.compile` runs the loss and PPO's acting. The time to compile doesn't count against the "
        "budget. `graph` can't be compiled.",
    )
    save_steps: int | None = setting(
        None, "Keep and score a checkpoint whenever the steps pass a multiple of this.", 1, 10**15
    )
    save_seconds: float = setting(
        20.0, "Save the run's state this often. Without `save_steps`, also keep and score a checkpoint.", 0.0, 1e6
    )
    keep_checkpoints: int = setting(12, "How many checkpoints are kept, spread over the run.", 1, 10_000)
    evaluation_games: int = setting(
        50,
        "The games against each opponent when a checkpoint is scored. It must be even, and 0 plays none.",
        0,
        100_000,
    )
    evaluate_against: tuple[str, ...] | None = setting(
        None, "The agents that checkpoints are scored against. By default, `random` and `heuristic`."
    )
    rating_games: int = setting(
        0,
        "Above 0, each scored checkpoint also gets an Elo rating, in at most this many games. It must be even.",
        0,
        100_000,
    )

    # TOML wants tables last.
    variants: tuple[Variant, ...] = setting(
        (Variant(),),
        "Up to 32 tables, each of which gives a share of the games its own rules, opponent, starts or opening.",
    )
    rules: dict[str, Any] = setting({}, "The game's options.")
    training_rules: dict[str, Any] = setting(
        {},
        "Options for the training games alone, where `rules` doesn't name them. With them a run can learn from "
        "single rounds of Order and Chaos, and be scored on whole matches.",
    )

    @field_validator("game", mode="before")
    @classmethod
    def _known_game(cls, given: object) -> str:
        return checks.choice("game", given, GAMES)

    @field_validator("network", mode="before")
    @classmethod
    def _named_network(cls, given: Any) -> str:
        return name_of(given)

    @field_validator("start_from", "against", "teacher", "fallback_teacher", mode="before")
    @classmethod
    def _named_agent(cls, given: object, info: ValidationInfo) -> str | None:
        return agent_name(str(info.field_name), given)

    @field_validator("evaluate_against", mode="before")
    @classmethod
    def _named_agents(cls, given: object) -> tuple[str | None, ...] | None:
        names = given if isinstance(given, list | tuple) else [given]
        return None if given is None else tuple(dict.fromkeys(agent_name("evaluate_against", each) for each in names))

    @field_validator("variants", mode="before")
    @classmethod
    def _named_variants(cls, given: object) -> tuple[Variant, ...]:
        variants = checked_variants(given)
        return tuple(
            each.changed(against=agent_name("a variant's against", each.against), starts=_path_name(each.starts))
            for each in variants
        )

    @field_validator("starts", mode="before")
    @classmethod
    def _named_file(cls, given: object) -> str | None:
        return _path_name(given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.minutes is None) == (self.steps is None):
            raise InputError("a run needs one budget: give either minutes or steps.")
        for name in ("evaluation_games", "rating_games"):
            if getattr(self, name) % 2:
                raise InputError(f"{name} must be even, as games come in pairs, not {getattr(self, name)}.")
        if self.rating_games:
            ladder_of(self.made_game())
        if (self.algorithm == "teacher") != (self.teacher is not None):
            raise InputError("the algorithm teacher and a teacher go together. Give --teacher, and no other algorithm.")
        if self.fallback_teacher and not isinstance(parse_agent(self.teacher or "random"), Solving):
            raise InputError("only the teacher solver leaves positions unlabelled. Leave fallback_teacher out.")
        if self.compile and self.network == "graph":
            raise InputError("the graph network can't be compiled, since its shapes vary. Leave compile out.")
        self.architecture()
        self.made_game()
        self.variant_games()
        if not self.most_ranks():
            fewest = self.horizon * min(share_out(self.games, self.variants))
            raise InputError(
                f"{self.minibatches} minibatches can't be made from a variant's {fewest} moves. "
                "Lower minibatches, or raise games or horizon."
            )
        return self

    def architecture(self) -> Architecture:
        return Architecture.of(self.network, self.width, self.hidden, self.depth, self.features)

    def made_game(self) -> Game:
        """The game that the checkpoints are for."""
        return make_game(self.game, **self.rules)

    def played_variants(self) -> list[Variant]:
        """The variants as they are played, each with all its options, its opponent and its opening."""
        usual = Variant(
            rules=self.training_rules | self.rules, against=self.against, starts=self.starts, opening=self.opening
        )
        return [variant.completed(usual) for variant in self.variants]

    def variant_games(self) -> list[tuple[Game, int]]:
        """Each variant's game, and how many of it are played at once."""
        games = [make_game(self.game, **variant.rules) for variant in self.played_variants()]
        return list(zip(games, share_out(self.games, self.variants), strict=True))

    @property
    def parts(self) -> int:
        """How many calls of the network share a move in every game, so that no call is larger than a minibatch."""
        return -(-self.minibatches // self.horizon)

    def most_ranks(self) -> int:
        """How many ranks can share the games, so that each has a move of every variant in every minibatch."""
        return min(share_out(self.games, self.variants)) // self.parts

    def share_spent(self, steps: int, seconds: float) -> float:
        """The share of the budget that so many steps and seconds use up."""
        return seconds / (60 * self.minutes) if self.minutes else steps / (self.steps or 1)

    def differences(self, other: "Config") -> list[str]:
        """The settings in which two runs differ, wherever they train."""
        alike = {*MACHINE_SETTINGS}
        if same_network(self.network, other.network):
            alike.add("network")
        if self.played_variants() == other.played_variants():
            alike |= {"variants", "training_rules"}
        return [name for name, value in self if name not in alike and value != getattr(other, name)]

    def to_toml(self) -> str:
        """A recipe that names every setting, each under its help."""
        entries = [
            _comment(str(Config.model_fields[name].description)) + tomli_w.dumps({name: value}, multiline_strings=True)
            for name, value in self.model_dump(exclude_none=True).items()
        ]
        return "".join([f"version = {VERSION}\n", *entries])


def agent_name(key: str, given: object) -> str | None:
    """An agent's name as a run stores it: with the version of `pretrained`, since that word's meaning moves on."""
    if given is None:
        return None
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{key} must be an agent's name or a path, not {checks.quoted(given)}.")
    return PAST if isinstance(given, str) and given.strip().lower() == PAST else str(parse_agent(given))


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(text, 118))


def _path_name(starts: object) -> str | None:
    return None if starts is None else str(checked_path(starts, "starts of a run"))

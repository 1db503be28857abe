"""The options of Order and Chaos."""

from dataclasses import dataclass

from chaoszoo import checks


@dataclass(frozen=True)
class Options:
    rounds: int = 2
    six_wins: bool = True
    reward: str = "win"

    def __post_init__(self) -> None:
        vars(self).update(
            rounds=checks.integer("rounds", self.rounds, 1, 2),
            six_wins=checks.flag("six_wins", self.six_wins),
            reward=checks.choice("reward", self.reward, ("win", "score")),
        )

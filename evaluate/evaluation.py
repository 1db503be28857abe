"""One agent against some others."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from chaoszoo.agents.baselines import baseline_names
from chaoszoo.agents.names import AgentLike
from chaoszoo.agents.networks.factories import Networks
from chaoszoo.checks import printable
from chaoszoo.envs.game import Game
from chaoszoo.envs.starts import StartsLike
from chaoszoo.errors import InputError
from chaoszoo.evaluate.exact.grading import Grade, grade
from chaoszoo.evaluate.matches.kept_games import KeptGames
from chaoszoo.evaluate.matches.matchup import Matchup
from chaoszoo.evaluate.matches.players import Player, listed
from chaoszoo.evaluate.matches.results import Results, result_fields
from chaoszoo.evaluate.matches.schedule import play_matches
from chaoszoo.evaluate.matches.settings import MatchSettings, exact_and_suite, settle_game, will_grade
from chaoszoo.evaluate.reports.text import Table, describe_game, format_table, lead, percent, score_cell
from chaoszoo.files import StrPath

BASELINES = ("random", "heuristic")  # as the default, they stand for those that the game has


@dataclass(frozen=True)
class Evaluation(Results):
    """What `evaluate` gives: an agent's results against each opponent. `str()` gives them as tables.

    The attributes from `game` on are also those of a `Comparison`, a `Tournament` and a `LadderRating`.

    Attributes:
        agent: The agent's name.
        matchups: A `Matchup` for each opponent, in the order given.
        grade: The agent's `Grade` against perfect play, or None if it wasn't graded.
        game: The game, with its options.
        seed: The seed of the games.
        opening: How many random moves were forced at the start of each stage.
        first_opening: The same for the first stage. It is fewer if that stage builds the board.
        starts: The starts that the games began from, or None.
        on_error: "stop" or "forfeit", as given.
        move_seconds: The time limit for a move, or None.
        seconds_per_move: Each player's mean time for a move, by name.
        shows_times: Whether the text and the JSON include those times. They do if there was a time limit, an engine or
            an agent that overrides `move`.
        reused: How many games were kept from an earlier call. It is None if there were none and no `save` file.
        assumed: The players with no `tournament_key` that were taken to be unchanged since that earlier call.
    """

    agent: str
    matchups: tuple[Matchup, ...]
    grade: Grade | None

    def heading(self) -> str:
        """Give a line that describes the game, the number of games, the openings and the seed."""
        if not self.matchups:
            return f"{describe_game(self.game)}, seed {self.seed}"
        return self.describe(f"{self.matchups[0].games:,} games against each opponent")

    def table(self) -> Table:
        """Give rows of text: a header, and then the score, the results and the margin against each opponent."""
        seats = ["W-D-L as player_0", "as player_1"]
        return [
            ["opponent", "score", "95% interval", *seats, "margin", f"distinct {self.matchups[0].unit}"],
            *(
                [
                    matchup.opponent,
                    percent(matchup.score),
                    " to ".join(map(percent, matchup.interval)),
                    *("-".join(map(str, seat)) for seat in matchup.seats),
                    lead(matchup.margin, matchup.margin_reach),
                    f"{matchup.distinct:,} of {matchup.played:,}",
                ]
                for matchup in self.matchups
            ),
        ]

    def seat_table(self) -> Table:
        """Give rows of text: the agent's score in each seat, and the score of whoever was player_0."""
        return [
            ["opponent", "score as player_0", "as player_1", "of whoever was player_0"],
            *(
                [each.opponent, *(score_cell(*score) for score in (*each.seat_scores, each.player_0_score))]
                for each in self.matchups
            ),
        ]

    def notes(self) -> list[str]:
        """Give the notes that are printed under the tables, on forfeits, repeated games, times and reused games."""
        return self._notes(self.matchups)

    def to_json(self) -> dict[str, Any]:
        """Give the dictionary that `chaoszoo evaluate --json` prints."""
        return super().to_json() | {
            "agent": self.agent,
            "matchups": [matchup.to_json() for matchup in self.matchups],
            "exact": self.grade and self.grade.to_json(),
        }

    def __str__(self) -> str:
        parts = [str(self.grade)] if self.grade else []
        if self.matchups:
            heading, notes = f"{printable(self.agent)} in {self.heading()}", "\n".join(map(printable, self.notes()))
            parts = [heading, format_table(self.table()), format_table(self.seat_table()), notes, *parts]
        return "\n\n".join(filter(None, parts))


def evaluate(
    agent: AgentLike,
    against: AgentLike | Iterable[AgentLike] = BASELINES,
    *,
    game: Game | str | None = None,
    options: Mapping[str, Any] | None = None,
    games: int = 400,
    seed: int = 0,
    opening: int | None = None,
    starts: StartsLike | None = None,
    exact: bool | None = False,
    progress: bool = False,
    workers: int | None = 1,
    records: StrPath | None = None,
    overwrite: bool = False,
    network: Networks = None,
    suite: int | str | None = None,
    on_error: str = "stop",
    move_seconds: float | None = None,
    fresh: bool = False,
) -> Evaluation:
    """Play an agent against each of some opponents.

    Games come in pairs that share a random opening and swap seats, so neither a seat nor an opening favours one player.
    One seed gives every agent and opponent the same openings. If the call stops on a failure, Ctrl-C or a kill, the
    finished games are kept in the cache folder, and the same call with the same players goes on from them.

    Args:
        agent: Anything that `make_agent` takes.
        against: An opponent or several, in the same forms.
        game: A `Game` or its name. A checkpoint that plays supplies the default. Unless this is a `Game`, the options
            are those of the first checkpoint.
        options: Changes to the game's options, such as `{"board": "hex61"}`. The commands call this `--rules`.
        games: How many games to play against each opponent. It must be even. One call plays up to 2,000,000 in all.
        seed: Decides the openings, any random boards, and the agents' own chance.
        opening: How many random moves are forced at the start of each stage, such as a round, up to 200. The default is
            4 in Order and Chaos, 2 in Noise and Spiral, and 0 with `starts`.
        starts: Unfinished games, as a file or a list of records or positions. Each pair begins where one of them ends.
            The pairs go through them in an order that the seed shuffles.
        exact: Whether to `grade` the agent too. None does so if the game has solved positions, which only Order and
            Chaos with `six_wins=True` has. With True, `against` may be empty.
        progress: Whether to show a progress bar, in a terminal or a notebook.
        workers: How many processes play. None uses every core, once the games have taken three seconds. The results
            don't depend on it. Workers import your script again, so guard the call with `if __name__ == "__main__":`,
            and use agents that can be pickled.
        records: A file to which every game is written as a record, for up to 100,000 games.
        overwrite: Whether `records` may replace a file.
        network: Your own network, if a checkpoint needs one, as for `make_agent`.
        suite: The solved positions to grade on, as for `grade`. Naming one turns `exact` on.
        on_error: What happens when a player raises an exception, or gives an answer that is no move of the game. "stop"
            raises a `PlayerError`, and "forfeit" costs the player that game. An illegal move always costs the game.
        move_seconds: A player that takes longer for a move loses that game. A batch has this long for each position.
        fresh: Whether to discard the games that were kept when the same call stopped.

    Returns:
        The score, its interval and the other results against each opponent.
    """
    exact, suite = exact_and_suite(exact, suite)
    players = [Player.of(agent, network)]
    if against is BASELINES:
        against = baseline_names(settle_game(players, game, options, exact))
    players += [Player.of(spec, network) for spec in listed(against)]
    if len(players) < 2 and (not exact or records is not None or starts is not None):
        raise InputError("there is nobody to play against. Give at least one opponent.")
    settings = MatchSettings.checked(
        settle_game(players, game, options, exact), seed, opening, starts, on_error, move_seconds
    )
    grading = will_grade(exact, settings.game)
    streams = {(0, rival): 0 for rival in range(1, len(players))}  # every opponent meets the same openings
    with KeptGames(("evaluate", games, [player.name for player in players]), settings, players, fresh) as kept:
        matchups = play_matches(settings, players, streams, games, workers, progress, records, overwrite, kept)
        return Evaluation(
            **result_fields(settings, players, matchups, kept),
            agent=players[0].name,
            matchups=tuple(matchups.values()),
            grade=graded(players[0], settings, suite, progress) if grading else None,
        )


def graded(player: Player, settings: MatchSettings, suite: int | str, progress: bool) -> Grade:
    """Grade a player under the settings of its matches."""
    limits: dict[str, Any] = {"on_error": settings.on_error, "move_seconds": settings.move_seconds}
    return replace(grade(player.agent, seed=settings.seed, progress=progress, suite=suite, **limits), agent=player.name)

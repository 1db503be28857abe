"""Everyone against everyone: a tournament, its ratings and its cross table."""

import itertools
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from chaoszoo.agents.names import AgentLike
from chaoszoo.agents.networks.factories import Networks
from chaoszoo.agents.specs import Spec
from chaoszoo.checks import printable
from chaoszoo.envs.game import Game
from chaoszoo.envs.starts import StartsLike
from chaoszoo.errors import InputError
from chaoszoo.evaluate.evaluation import graded
from chaoszoo.evaluate.exact.grading import Grade
from chaoszoo.evaluate.matches.identity import label_of
from chaoszoo.evaluate.matches.kept_games import KeptGames
from chaoszoo.evaluate.matches.matchup import Matchup, Score, player_0_score, seat_scores
from chaoszoo.evaluate.matches.pairs import Pairing
from chaoszoo.evaluate.matches.players import Player, gather, listed, told_apart
from chaoszoo.evaluate.matches.results import Results, result_fields
from chaoszoo.evaluate.matches.saved_games import SavedGames
from chaoszoo.evaluate.matches.schedule import play_matches
from chaoszoo.evaluate.matches.settings import MatchSettings, exact_and_suite, settle_game, will_grade
from chaoszoo.evaluate.reports.text import Table, format_table, lead, percent, score_cell
from chaoszoo.evaluate.statistics.intervals import PAIR_SCORES, Floats
from chaoszoo.evaluate.statistics.misfits import cycles, unexplained
from chaoszoo.evaluate.statistics.ratings import Fit, expected_score, fit_ratings
from chaoszoo.files import StrPath

_MAX_NAMED = 10  # unexplained pairs, or cycles, in the notes


@dataclass(frozen=True)
class Rating:
    """One player's result in a `Tournament`.

    Attributes:
        name: The player's name.
        elo: Its rating above the anchor's.
        interval: The 95% interval of that gap.
        linked: False if only clean sweeps place the player against the anchor. The true gap may then be arbitrarily
            larger, so the interval's far end is no bound.
        lead: Its lead in Elo over the next player down, and half the width of that lead's 95% interval. Use this to
            compare neighbours. It is None for the last player.
        score: Its mean score over all its games.
        margin: Its mean lead in points over all its games.
        run: For a checkpoint, its run's folder, or its own path if it is in none. For any other player it is None.
        steps: For a checkpoint, its training steps.
        path: For a checkpoint, its file.
        margin_reach: Half the width of the margin's 95% interval, or None if a matchup has too few distinct pairs.
        seat_scores: Its `Score` as player_0, and as player_1.
    """

    name: str
    elo: float
    interval: tuple[float, float]
    linked: bool
    lead: tuple[float, float] | None
    score: float
    margin: float
    run: str | None
    steps: int | None
    path: str | None
    margin_reach: float | None
    seat_scores: tuple[Score, Score]

    def to_json(self) -> dict[str, Any]:
        """Give the attributes as a dictionary that JSON can hold."""
        return asdict(self) | {"seat_scores": [score.to_json() for score in self.seat_scores]}


class Unexplained(NamedTuple):
    """A player that scored clearly more against an opponent than their ratings predict.

    Attributes:
        agent: The player's name.
        opponent: The opponent's name.
        score: What the player scored against that opponent.
        expected: The score that their ratings predict.
        gap: The player's rating, less the opponent's.
    """

    agent: str
    opponent: str
    score: float
    expected: float
    gap: float


@dataclass(frozen=True)
class Tournament(Results):
    """What `tournament` gives: the ratings and every pairing's results. `str()` gives its tables.

    It also has the settings and the times that `Evaluation` lists.

    Attributes:
        games: How many games were played between each two players that met.
        anchor: The name of the player that is rated 0.
        ratings: A `Rating` for each player, the best first.
        matchups: A `Matchup` for each two names, in either order, from the side of the first.
        grades: Each player's `Grade` by name. It is empty if they weren't graded.
        built_in: The names of the players that chaoszoo ships.
        gauntlet: The names of the players that met everyone. It is empty if all did.
        unexplained: The pairings whose score is beyond chance and over 0.1 from what the ratings predict, the clearest
            first. The test's level of 5% is shared among all the pairings.
        cycles: Groups of names in which each player clearly beats the next, and the last beats the first.
        unsaved: The names of the players whose games the `save` file can't keep.
    """

    games: int
    anchor: str
    ratings: tuple[Rating, ...]
    matchups: dict[tuple[str, str], Matchup] = field(repr=False)
    grades: dict[str, Grade] = field(repr=False)
    built_in: frozenset[str] = field(repr=False)
    gauntlet: tuple[str, ...]
    unexplained: tuple[Unexplained, ...]
    cycles: tuple[tuple[str, ...], ...]
    unsaved: tuple[str, ...] = field(compare=False)

    def heading(self) -> str:
        """Give a line that describes the game, the numbers of players and games, the openings and the seed."""
        who = f"in each pairing of a gauntlet of {len(self.gauntlet):,}" if self.gauntlet else "between each two"
        return self.describe(f"{len(self.ratings):,} players, {self.games:,} games {who}")

    @property
    def player_0_score(self) -> Score:
        """The score of whoever was player_0, over all the games."""
        return player_0_score(self._each_pairing())

    def table(self) -> Table:
        """Give rows of text: a header, and then each player's rating, score and margin, the best first."""
        rows = [["player", "Elo", "95% interval", "lead over next", "score", "margin"]]
        for label, rating in zip(self._labels(), self.ratings, strict=True):
            low, high = map(round, rating.interval)
            one_end = f"over {low} *" if rating.elo > 0 else f"under {high} *"  # sweeps leave the far end open
            rows.append(
                [
                    label,
                    str(round(rating.elo)),
                    "anchor" if rating.name == self.anchor else f"{low} to {high}" if rating.linked else one_end,
                    "{:.0f} +/- {:.0f}".format(*rating.lead) if rating.lead else "",
                    percent(rating.score),
                    lead(rating.margin, rating.margin_reach),
                ]
            )
            if grade := self.grades.get(rating.name):
                rows[-1] += grade.summaries()["all"].cells()[1:3]
        if self.grades:
            rows[0] += ["best moves", "points lost"]
        return rows

    def columns(self) -> dict[str, int]:
        """Give the names of the cross table's columns, each with its place from 1. They are the gauntlet, or all."""
        places = {rating.name: place for place, rating in enumerate(self.ratings, 1)}
        return {name: place for name, place in places.items() if name in self.gauntlet} or places

    def cross_table(self, cell: Callable[[Matchup], str] = lambda matchup: percent(matchup.score)) -> Table:
        """Give rows of text with each row's player against each column's, in the order of the ratings.

        Args:
            cell: Makes a cell's text from a `Matchup`. By default it gives the score.
        """
        names, columns = [rating.name for rating in self.ratings], self.columns()
        return [
            ["against", *map(str, columns.values())],
            *(
                [label, *("" if other == name else cell(self.matchups[name, other]) for other in columns)]
                for label, name in zip(self._labels(), names, strict=True)
            ),
        ]

    def seat_table(self) -> Table:
        """Give rows of text: each player's score in each seat, and then the scores of the seats themselves."""
        score, (low, high) = self.player_0_score
        return [
            ["player", "score as player_0", "as player_1"],
            *(
                [label, *(score_cell(*each) for each in rating.seat_scores)]
                for label, rating in zip(self._labels(), self.ratings, strict=True)
            ),
            ["everyone", score_cell(score, (low, high)), score_cell(1 - score, (1 - high, 1 - low))],
        ]

    def notes(self) -> list[str]:
        """Give the notes that are printed under the tables, such as those on cycles, clean sweeps and forfeits."""
        notes = [
            f"The ratings don't explain this pair: {each.agent} scored {percent(each.score)} against {each.opponent}, "
            f"where their gap of {abs(each.gap):.0f} Elo gives {percent(each.expected)}."
            for each in self.unexplained[:_MAX_NAMED]
        ]
        notes += [
            f"No ratings can order this cycle: {cycle[0]} beats {', which beats '.join([*cycle[1:], cycle[0]])}."
            for cycle in self.cycles[:_MAX_NAMED]
        ]
        if max(len(self.unexplained), len(self.cycles)) > _MAX_NAMED:
            notes.append(f"The JSON has all {len(self.unexplained):,} such pairs and {len(self.cycles):,} cycles.")
        if not all(rating.linked for rating in self.ratings):
            notes.append(
                f"* Only clean sweeps place this player against {self.anchor}, so the true gap may be far larger. "
                "Add a player in between."
            )
        if self.grades:
            notes.append(f"Best moves and points lost are on {next(iter(self.grades.values())).suite}.")
        notes += self._notes(self._each_pairing())
        if self.unsaved:
            notes.append(
                f"The games of {', '.join(self.unsaved)} were played afresh and not saved, since a later player of "
                "that name may play differently. To keep them, give each player a tournament_key of its own."
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        """Give the dictionary that `chaoszoo tournament --json` prints."""
        return super().to_json() | {
            "anchor": self.anchor,
            "gauntlet": list(self.gauntlet),
            "player_0_score": self.player_0_score.to_json(),
            "unexplained": [each._asdict() for each in self.unexplained],
            "cycles": list(map(list, self.cycles)),
            "ratings": [rating.to_json() for rating in self.ratings],
            "matchups": [matchup.to_json() for matchup in self._each_pairing()],
            "exact": [grade.to_json() for grade in self.grades.values()],
        }

    def __str__(self) -> str:
        notes = "\n".join(map(printable, self.notes()))
        parts = [self.heading(), *map(format_table, [self.table(), self.cross_table(), self.seat_table()]), notes]
        return "\n\n".join(filter(None, parts))

    def _labels(self) -> list[str]:
        width = len(str(len(self.ratings)))
        return [f"{place:{width}}. {rating.name}" for place, rating in enumerate(self.ratings, 1)]

    def _each_pairing(self) -> list[Matchup]:
        pairings = itertools.combinations([rating.name for rating in self.ratings], 2)
        return [self.matchups[pairing] for pairing in pairings if pairing in self.matchups]


def _evidence(players: int, matchups: Mapping[Pairing, Matchup]) -> Floats:
    evidence = np.zeros((players, players, len(PAIR_SCORES)))
    for pairing, matchup in matchups.items():
        evidence[pairing] = matchup.evidence
    return evidence


def _unexplained(matchups: Mapping[Pairing, Matchup], evidence: Floats, fit: Fit) -> Iterator[Unexplained]:
    expected = expected_score(fit.elo[:, None] - fit.elo)
    for pairing in unexplained(evidence, fit.elo):
        matchup, gap = matchups[pairing], round(fit.gap(*pairing)[0], 1)
        yield Unexplained(matchup.agent, matchup.opponent, matchup.score, round(float(expected[pairing]), 4), gap)


def _rate(players: Sequence[Player], anchor: int, matchups: Mapping[Pairing, Matchup], fit: Fit) -> Iterator[Rating]:
    """Yield the ratings, best first. `matchups` has each pairing both ways round."""
    names = [player.name for player in players]
    by_player: list[list[Matchup]] = [[] for _ in players]
    for (one, _), matchup in matchups.items():
        by_player[one].append(matchup)
    order = sorted(range(len(names)), key=lambda player: (-round(float(fit.elo[player]), 3), names[player]))
    for player, below in zip(order, [*order[1:], None], strict=True):
        own = by_player[player]
        elo, half_width = fit.gap(player, anchor)
        run, steps, path = players[player].training_point or (None, None, None)
        widths = [matchup.margin_reach for matchup in own if matchup.margin_reach is not None]
        yield Rating(
            names[player],
            round(elo, 1),
            interval=(round(elo - half_width, 1), round(elo + half_width, 1)),
            linked=bool(fit.linked[player]),
            lead=None if below is None else _rounded(*fit.gap(player, below)),
            score=math.fsum(matchup.score for matchup in own) / len(own),
            margin=math.fsum(matchup.margin for matchup in own) / len(own),
            run=run,
            steps=steps,
            path=path,
            margin_reach=round(math.hypot(*widths) / len(own), 4) if len(widths) == len(own) else None,
            seat_scores=seat_scores(own),
        )


def _rounded(gap: float, half_width: float) -> tuple[float, float]:
    return round(abs(gap), 1), round(half_width, 1)


def tournament(
    players: AgentLike | Iterable[AgentLike],
    *,
    anchor: AgentLike = "heuristic",
    gauntlet: AgentLike | Iterable[AgentLike] = (),
    per_run: int | None = None,
    game: Game | str | None = None,
    options: Mapping[str, Any] | None = None,
    games: int = 100,
    seed: int = 0,
    opening: int | None = None,
    starts: StartsLike | None = None,
    exact: bool | None = False,
    progress: bool = False,
    workers: int | None = 1,
    save: StrPath | None = None,
    records: StrPath | None = None,
    overwrite: bool = False,
    network: Networks = None,
    suite: int | str | None = None,
    on_error: str = "stop",
    move_seconds: float | None = None,
    fresh: bool = False,
) -> Tournament:
    """Play every two of some players against each other, and fit Elo ratings to the results.

    The ratings are a Bradley–Terry fit, with a draw as half a win. Firth's penalty keeps them finite after a clean
    sweep. The intervals come from the sandwich covariance of the pairs' scores, with a floor for players that split
    every pair. A tournament takes up to 1,000 players and 10,000 pairings, which is 141 players if all meet.

    Args:
        players: Anything that `make_agent` takes, or several. A run folder stands for its checkpoints, each named
            `RUN@STEPS`. Any other folder stands for the checkpoints and the `seed_N` runs in it.
        anchor: The player that is rated 0. It joins if it isn't among the players.
        gauntlet: Players that meet everyone, and join likewise. If there are any, the others don't meet each other.
        per_run: How many checkpoints to take from each folder, evenly spaced and with the most trained. None takes all.
        game: As for `evaluate`.
        options: As for `evaluate`.
        games: How many games each pairing plays. It must be even. One call plays up to 2,000,000 in all.
        seed: As for `evaluate`, but each pairing has openings of its own.
        opening: As for `evaluate`.
        starts: As for `evaluate`.
        exact: Whether to grade every player too, as for `evaluate`.
        progress: As for `evaluate`.
        workers: As for `evaluate`.
        save: A file that keeps the games after the tournament ends. A later one with that file plays only the games
            that it lacks, so you can raise `games` or add players. The game, options, seed, starts, opening and
            `move_seconds` must be the same. Your own agent's or policy's games are kept only if it has a
            `tournament_key`.
        records: As for `evaluate`.
        overwrite: As for `evaluate`.
        network: As for `evaluate`.
        suite: As for `evaluate`.
        on_error: As for `evaluate`.
        move_seconds: As for `evaluate`.
        fresh: As for `evaluate`. It is refused with `save`.

    Returns:
        The ratings, and each pairing's results.
    """
    exact, suite = exact_and_suite(exact, suite)
    lineup, anchor_place, meet_all = gather(listed(players), anchor, listed(gauntlet), per_run, network)
    settings = MatchSettings.checked(
        settle_game(lineup, game, options, exact), seed, opening, starts, on_error, move_seconds
    )
    grading = will_grade(exact, settings.game)
    # Each pairing has openings of its own, since the ratings take pairings to be independent.
    # Going by labels makes its games the same whoever else plays, and in whatever order they are given.
    labels = told_apart(label_of(player.agent) or player.name for player in lineup)
    in_order = sorted(range(len(labels)), key=labels.__getitem__)
    streams = {
        (one, other): zlib.crc32(ascii([labels[one], labels[other]]).encode())
        for one, other in itertools.combinations(in_order, 2)
        if one in meet_all or other in meet_all
    }
    if save is None:
        # A run's folder stands for its checkpoints, so that the games are found again after it has saved more.
        entries = sorted({player.training_point.run if player.training_point else player.name for player in lineup})
        command = ("tournament", games, per_run, entries, len(meet_all) < len(lineup))
        saved: SavedGames = KeptGames(command, settings, lineup, fresh)
    elif fresh:
        raise InputError("fresh never discards the games of a save file. Leave one of them out, or save elsewhere.")
    else:
        saved = SavedGames.of(save, settings, lineup)
    with saved:
        matchups = play_matches(settings, lineup, streams, games, workers, progress, records, overwrite, saved)
        grades = {player.name: graded(player, settings, suite, progress) for player in lineup if grading}
    shared = result_fields(settings, lineup, matchups, saved)
    if save is not None:
        shared["reused"] = saved.reused  # worth saying even if there were none
    matchups |= {(other, one): matchup.reversed() for (one, other), matchup in matchups.items()}
    fit = fit_ratings(evidence := _evidence(len(lineup), matchups), anchor_place)
    names = [player.name for player in lineup]
    return Tournament(
        **shared,
        games=int(games),
        anchor=names[anchor_place],
        ratings=tuple(_rate(lineup, anchor_place, matchups, fit)),
        matchups={(matchup.agent, matchup.opponent): matchup for matchup in matchups.values()},
        grades=grades,
        built_in=frozenset(each.name for each in lineup if isinstance(each.spec, Spec) and each.spec.built_in),
        gauntlet=tuple(sorted(names[place] for place in meet_all)) if len(meet_all) < len(lineup) else (),
        unexplained=tuple(_unexplained(matchups, evidence, fit)),
        cycles=tuple(tuple(names[place] for place in cycle) for cycle in cycles(evidence)),
        unsaved=() if save is None else saved.unsaved,
    )

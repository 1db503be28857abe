"""The rules of Noise and Spiral. A move is legal if trying it on a copy of the pieces breaks no rule."""

from typing import NamedTuple

from reference.hexes import neighbours, opposite, orientations, read_board, region
from reference.outcome import leader, win_reward


class Piece(NamedTuple):
    owner: int
    shape: str
    chaos: bool


def pathways(pieces, at):
    """The side and the hex beyond it, for each pathway of the piece on a hex."""
    return [(side, beside) for side, beside in enumerate(neighbours(at)) if pieces[at].shape[side] == "1"]


def group(pieces, start):
    def joined(at):
        return [
            beside
            for side, beside in pathways(pieces, at)
            if beside in pieces
            and pieces[beside].owner == pieces[at].owner
            and pieces[beside].shape[opposite(side)] == "1"
        ]

    return region(start, joined)


def owners(pieces):
    return {at: piece.owner for at, piece in pieces.items()}


class NoiseAndSpiral:
    def __init__(
        self,
        board="hex37",
        setup="fixed",
        hexes=None,
        pieces="four",
        matching="pathways",
        ko=True,
        chaos_on_vacant=False,
        concede=False,
        komi=0,
        max_moves=None,
        player_0_colour="noise",
        reward="win",
        laid=(),
    ):
        """`laid` gives the hexes that chance chose, for `setup="random"`."""
        self.area = read_board(board)
        self.height, self.width = (1 + max(at[axis] for at in self.area) for axis in (0, 1))
        self.size = len(self.area) if setup == "fixed" else hexes or max(2, round(len(self.area) * 3 / 5))
        self.max_moves = max_moves or 4 * self.size
        self.matching, self.ko, self.chaos_on_vacant = matching, ko, chaos_on_vacant
        self.concede, self.komi, self.reward = concede, komi, reward

        self.places = [(row, col) for row in range(self.height) for col in range(self.width)]
        self.moves = [(shape, at) for shape in [*orientations(pieces), "chaos"] for at in self.places]  # by action
        self.moves += [("pass", None), ("concede", None)]
        self.moves += [("lay", at) for at in self.places if setup == "build"]

        self.board = set(self.area if setup == "fixed" else laid)
        self.pieces = {}
        self.owners_before_last_move = None
        self.has_chaos = [True, True]
        self.captured = [0, 0]
        self.player = 0 if self.building else 1
        self.moves_made = self.passes = 0
        self.result = None

    @property
    def building(self):
        return len(self.board) < self.size

    def legal_actions(self):
        return [action for action, move in enumerate(self.moves) if self.broken_rule(*move) is None]

    def broken_rule(self, what, at):
        if self.result:
            return "over"
        if self.building:
            touches = what == "lay" and (not self.board or self.board & set(neighbours(at)))
            return None if touches and at in self.area - self.board else "building"
        if what == "pass":
            return None
        if what == "concede":
            return None if self.concede else "concede"
        if what == "lay":
            return "built"
        if at not in self.board:
            return "off the board"
        return (self.chaos_rule(at) if what == "chaos" else self.fit_rule(what, at)) or self.life_rule(what, at)

    def chaos_rule(self, at):
        if not self.has_chaos[self.player]:
            return "chaos spent"
        if at not in self.pieces:
            return None if self.chaos_on_vacant else "chaos target"
        return "chaos target" if self.pieces[at].owner == self.player or self.pieces[at].chaos else None

    def fit_rule(self, shape, at):
        if at in self.pieces:
            return "occupied"
        for side, beside in enumerate(neighbours(at)):
            if other := self.pieces.get(beside):
                meeting = shape[side] + other.shape[opposite(side)]
                if meeting == "10" or (meeting == "01" and self.matching == "edges" and not other.chaos):
                    return "fit"
        return None

    def life_rule(self, what, at):
        after = self.placed(what, at)
        if self.breathless(after, self.player, at):
            return "suicide"
        return "ko" if self.ko and owners(after) == self.owners_before_last_move else None

    def placed(self, what, at):
        """The pieces once the mover's is down and its captures are gone."""
        pieces = self.pieces | {at: Piece(self.player, "111111" if what == "chaos" else what, what == "chaos")}
        captured = self.breathless(pieces, 1 - self.player, at)
        return {place: piece for place, piece in pieces.items() if place not in captured}

    def breathless(self, pieces, owner, at):
        """A player's pieces in groups without a liberty. Only groups on or beside a placement can have lost one."""
        found = set()
        for start in [at, *neighbours(at)]:
            if start in pieces and pieces[start].owner == owner and not self.liberties(pieces, [start]):
                members = group(pieces, start)
                if not self.liberties(pieces, members):
                    found |= members
        return found

    def liberties(self, pieces, members):
        """The vacant hex at the end of each pathway that has one."""
        ends = [beside for at in members for _, beside in pathways(pieces, at)]
        return [end for end in ends if end in self.board and end not in pieces]

    def play(self, action):
        """Make a legal move, and return what it pays player_0."""
        what, at = self.moves[action]
        mover = self.player
        if what == "lay":
            self.board.add(at)
            self.player = 0 if self.building else 1
            return 0
        self.moves_made += 1
        if what == "concede":
            self.result = (1 - mover, self.scores(), "concede")
            return win_reward(1 - mover)
        self.owners_before_last_move = owners(self.pieces)
        if what != "pass":
            after = self.placed(what, at)
            self.captured[mover] += len(self.pieces.keys() - after.keys())
            self.has_chaos[mover] &= what != "chaos"
            self.pieces = after
            assert all(self.liberties(after, group(after, start)) for start in after)
        self.passes = self.passes + 1 if what == "pass" else 0
        self.player = 1 - mover
        if self.passes < 2 and self.moves_made < self.max_moves:
            return 0
        scores = self.scores()
        self.result = (leader(scores), scores, "passes" if self.passes == 2 else "move_limit")
        if self.reward == "score":
            return (scores[0] - scores[1]) / (self.size + abs(self.komi))
        return win_reward(self.result[0])

    def territory(self):
        """The vacant hexes that score, and for whom."""
        vacant = self.board - self.pieces.keys()
        held, unseen = {}, set(vacant)
        while unseen:
            hexes = region(unseen.pop(), lambda at: vacant.intersection(neighbours(at)))
            unseen -= hexes
            touching = {self.pieces[end].owner for at in hexes for end in neighbours(at) if end in self.pieces}
            if len(touching) == 1:
                held |= dict.fromkeys(hexes, *touching)
        return held

    def scores(self):
        holders = [*owners(self.pieces).values(), *self.territory().values()]
        return holders.count(0) + self.komi, holders.count(1)

"""The rules of Order and Chaos. A square is (row, col), and the board maps marked squares to "X" or "O"."""

from reference.outcome import leader, win_reward

SQUARES = [(row, col) for row in range(6) for col in range(6)]
MOVES = [(symbol, square) for symbol in "XO" for square in SQUARES]  # by action


def find_lines():
    """Each run of five squares, with the two squares just beyond its ends."""
    for row, col in SQUARES:
        for down, across in [(0, 1), (1, 0), (1, 1), (1, -1)]:
            before, *five, after = [(row + n * down, col + n * across) for n in range(-1, 6)]
            if five[-1] in SQUARES:
                yield five, (before, after)


LINES = list(find_lines())


class OrderAndChaos:
    def __init__(self, rounds=2, six_wins=True, reward="win"):
        self.rounds, self.six_wins, self.reward = rounds, six_wins, reward
        self.board = {}
        self.round = 1
        self.order = self.player = 0
        self.points = [0, 0]
        self.result = None

    def scores(self):
        return tuple(self.points)

    def legal_actions(self):
        if self.result:
            return []
        return [action for action, (_, square) in enumerate(MOVES) if square not in self.board]

    def open_lines(self, symbol):
        """The lines in which a symbol could still make a five."""
        return [
            five
            for five, beyond in LINES
            if all(self.board.get(square, symbol) == symbol for square in five)
            and (self.six_wins or all(self.board.get(square) != symbol for square in beyond))
        ]

    def fives(self):
        lines = self.open_lines("X") + self.open_lines("O")
        return [five for five in lines if all(square in self.board for square in five)]

    def play(self, action):
        """Make a legal move, and return what it pays player_0."""
        symbol, square = MOVES[action]
        self.board[square] = symbol
        self.player = 1 - self.player
        empty = 36 - len(self.board)
        if self.fives():
            return self.end_round(self.order, empty, "five")
        if not self.open_lines("X") and not self.open_lines("O"):
            return self.end_round(1 - self.order, max(empty, 1), "blocked")
        return 0

    def end_round(self, victor, points, reason):
        self.points[victor] += points
        if self.round < self.rounds:
            self.board, self.round, self.order, self.player = {}, 2, 1, 1
        else:
            self.result = (victor if self.rounds == 1 else leader(self.points), self.scores(), reason)
        if self.reward == "score":
            return win_reward(victor) * points / (36 * self.rounds)
        return win_reward(self.result[0]) if self.result else 0

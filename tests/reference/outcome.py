"""What both games say about winning and rewards."""


def leader(scores):
    return None if scores[0] == scores[1] else scores.index(max(scores))


def win_reward(winner):
    """What player_0 is paid. player_1 is always paid the opposite."""
    return {0: 1, 1: -1, None: 0}[winner]

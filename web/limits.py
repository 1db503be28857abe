"""How much a page may ask of the server."""

MAX_FILE_BYTES = 1_000_000  # of a file of records that a page loads
MAX_REQUEST_BYTES = 2_000_000  # room for such a file, escaped as JSON
MAX_OPEN_GAMES = 1000  # offered to a page at once; the server keeps no game that is being played
MAX_MOVES = 5000  # in a game
MAX_NAME = 200  # characters of a player's name in a saved record
MAX_SEARCHES = 8  # running or waiting
SOLVER_NODES = 2_000_000  # for a position's value, and as many again for its moves' values

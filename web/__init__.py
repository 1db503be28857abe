"""The browser board, and pictures of recorded games. Only the commands are public: `play`, `replay` and `draw`."""

"""The browser board. Only its commands are public: `play` and `replay`."""

"""Times chaoszoo beside its peers. `make bench` runs it, and docs/speed.md explains it."""

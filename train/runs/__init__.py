"""All that surrounds an algorithm: the run's folder, its loop, logs, ranks and machine."""

import signal

import pytest


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_works():
    """A suite that is started in the background ignores SIGINT, and so would every process that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)

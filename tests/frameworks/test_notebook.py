"""In a real kernel, with no display."""

import os

from jupyter_client.manager import start_new_kernel

CELL = """
from chaoszoo.envs import order_and_chaos_v0
env = order_and_chaos_v0.env(render_mode="human")
env.reset()
env.step(0)
env.position
"""


def test_a_notebook_shows_the_game_and_a_position_as_pictures(tmp_path):
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy", "IPYTHONDIR": str(tmp_path)}
    manager, client = start_new_kernel(env=environment, startup_timeout=300)
    messages = []
    try:
        client.execute_interactive(CELL, output_hook=messages.append, timeout=600)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    pictures = [each["msg_type"] for each in messages if "image/png" in each["content"].get("data", {})]
    assert pictures == ["display_data", "display_data", "execute_result"]

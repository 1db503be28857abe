"""What was released is still there, and takes the same arguments."""

import subprocess
import sys
from pathlib import Path

from public_surface import PACKAGES, surface

RELEASED = Path(__file__).with_name("fixtures") / "released.txt"


def test_every_released_name_parameter_and_flag_stays():
    today, lost, demanded = surface(), [], []
    for name, *details in map(str.split, RELEASED.read_text().splitlines()):
        now = today.get(name)
        lost += [name] if now is None else [f"{name} {detail}" for detail in details if detail not in now]
        demanded += [f"{name} {new}" for new in now or [] if new not in details and "=" not in new and "*" not in new]
    assert (lost, demanded) == ([], [])


def test_dir_lists_the_public_names_before_they_load():
    code = f"for p in {PACKAGES}: m = __import__(p, fromlist='_'); print(*set(m.__all__) - set(dir(m)), end='')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == ""

"""Whatever is wrong with the kernel cache costs only time, and chaoszoo leaves the user's Numba alone."""

import os
import resource
import subprocess
import sys

import pytest

# Two signatures of one kernel, which compile in a moment.
KERNELS = """
from chaoszoo.envs.kernels.compiling import kernel

@kernel
def double(number):
    return 2 * number

print(double(2), double(0.25))
"""


@pytest.fixture
def run(tmp_path):
    """Gives the lines on standard error."""
    (tmp_path / "script.py").write_text(KERNELS)

    def run(before=None, **variables):
        environment = os.environ | {"CHAOSZOO_CACHE": str(tmp_path / "cache"), **variables}
        command = [sys.executable, "-B", tmp_path / "script.py"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, preexec_fn=before)
        assert (done.returncode, done.stdout) == (0, "4 0.5\n"), done.stderr
        return done.stderr.splitlines()

    return run


DAMAGE = {
    "empty index": ("nbi", lambda data, _: b""),
    "cut code": ("nbc", lambda data, _: data[: len(data) // 2]),
    "zeros in the code": ("nbc", lambda data, _: data[:-2000] + bytes(64) + data[-1936:]),
    "another's code": ("nbc", lambda _, other: other),
}


def test_damage_is_mended_and_said_once(run, tmp_path):
    assert len(run()) == 1
    for name, (suffix, damage) in DAMAGE.items():
        files = {file: file.read_bytes() for file in tmp_path.rglob(f"*.{suffix}")}
        for (file, data), other in zip(files.items(), reversed(files.values()), strict=True):
            file.write_bytes(damage(data, other))
        assert sum("damaged" in line for line in run()) == 1, name
    assert run() == []


def test_a_full_disk_is_said_once(run):
    said = run(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert sum("can't be kept" in line for line in said) == 1


def test_processors_keep_their_kernels_apart(run, tmp_path):
    run(), run(NUMBA_CPU_NAME="generic")
    assert len({file.relative_to(tmp_path / "cache").parts[0] for file in tmp_path.rglob("*.nbc")}) == 2


def test_the_user_can_compile_a_function_that_has_no_module():
    code = """
import chaoszoo, numba
chaoszoo.Position(chaoszoo.make_game("order_and_chaos"), "Xa1")
assert numba.njit(eval("lambda x: x * x", {}))(3.0) == 9
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_disabled_compiler_is_named():
    command = [sys.executable, "-m", "chaoszoo", "solve", "--moves", "Xa1"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert done.returncode == 2
    assert "NUMBA_DISABLE_JIT" in done.stderr and "Traceback" not in done.stderr

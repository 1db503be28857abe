"""Two ranks under torchrun, on loopback."""

import os
import signal
import socket

from safetensors.numpy import load_file
from training import SMALL, TINY, as_flags, running, same_weights, saved_steps, wait_for_steps

from chaoszoo.agents import read_info
from chaoszoo.evaluate import evaluate

# The command line, in a rank that tells its process id and, at the end, its own weights.
RANK = """
import os, sys, pathlib, torch, safetensors.torch
from chaoszoo.cli import main

mine = pathlib.Path(__file__).with_name("rank" + os.environ["RANK"])
mine.with_suffix(".pid").write_text(str(os.getpid()))
last = []
torch.nn.modules.module.register_module_forward_hook(lambda module, *_: last.__setitem__(slice(None), [module]))
status = main(sys.argv[1:])
safetensors.torch.save_file(last[0].state_dict(), mine.with_suffix(".safetensors"))
sys.exit(status)
"""


def torchrun(folder, *arguments):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    (folder / "rank.py").write_text(RANK)
    flags = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", port]
    return running("-m", "torch.distributed.run", *flags, folder / "rank.py", "train", *arguments)


def test_ranks_learn_as_one_and_resume_after_one_is_killed(tmp_path):
    run, settings = tmp_path / "run", SMALL | {"save_seconds": 0}
    with torchrun(tmp_path, "order_and_chaos", "--steps", 30_000, "--out", run, *as_flags(settings)) as process:
        wait_for_steps(run, 3000, process)
        os.kill(int((tmp_path / "rank1.pid").read_text()), signal.SIGKILL)
        process.communicate()
    assert process.returncode != 0
    assert saved_steps(run) < 30_000

    with torchrun(tmp_path, "--resume", run) as process:
        said = process.communicate()[1]
    assert process.returncode == 0, said
    assert same_weights(tmp_path / "rank0.safetensors", tmp_path / "rank1.safetensors")
    assert same_weights(tmp_path / "rank1.safetensors", run / "final.safetensors")
    state = load_file(run / "resume.safetensors")
    assert not set(state["games.0.0.seeds"]) & set(state["games.1.0.seeds"])
    assert evaluate(run / "final.safetensors", ["random"], games=200).matchups[0].score > 0.95


def test_ranks_stop_together_on_a_time_budget(tmp_path):
    run = tmp_path / "run"
    with torchrun(tmp_path, "order_and_chaos", "--minutes", 0.02, "--out", run, *as_flags(TINY)) as process:
        said = process.communicate()[1]
    assert process.returncode == 0, said
    assert same_weights(tmp_path / "rank0.safetensors", tmp_path / "rank1.safetensors")
    assert read_info(run / "final.safetensors").steps % (2 * TINY["games"] * TINY["horizon"]) == 0
    assert len(list(run.glob("events.*"))) == 1

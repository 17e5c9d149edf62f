"""A packed job under torchrun, with two processes on the CPU."""

import os
import subprocess
import sys

import pytest
from support.painted_photos import only, quick_job, to_overfit

from workbench.jobs.events import EVENTS, Finished, WeightsSaved, from_line
from workbench.jobs.job import CHECKPOINT
from workbench.jobs.wire import write_job

pytestmark = pytest.mark.slow

WORKER = """
import hashlib, os, signal, sys
import torch
from workbench.worker import __main__ as worker
from workbench.worker.train import schedule, trainer

rank, trouble = int(os.environ["RANK"]), sys.argv[1]
step, backward, seen = trainer.Trainer.step, trainer.Trainer._backward, []

def troubled_step(self, *given):
    seen.append(self)
    if rank == 1 and len(seen) == 4 and trouble.startswith("SIG"):
        os.kill(os.getpid(), getattr(signal, trouble))
    return step(self, *given)

def short_of_memory(self, batch, weight):
    if rank == 1 and len(batch) > 1 and trouble == "memory":
        raise torch.OutOfMemoryError("out of memory")
    return backward(self, batch, weight)

trainer.Trainer.step, trainer.Trainer._backward = troubled_step, short_of_memory
if rank == 1:  # By its own clock, it would end at once.
    clock = schedule.working_seconds
    schedule.working_seconds = lambda: 1000 * clock()
status = worker.main(["job.json", "--alone"])
tensors = [*seen[0].model.state_dict().values(), *seen[0].ema.state_dict().values()]
digest = hashlib.sha256(b"".join(each.contiguous().numpy().tobytes() for each in tensors))
with open(f"rank {rank}.txt", "w") as file:
    file.write(f"{len(seen)} {digest.hexdigest()}")
os._exit(status)
"""


def torchrun(folder, trouble):
    (folder / "worker.py").write_text(WORKER)
    command = "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", "worker.py"
    done = subprocess.run(
        [sys.executable, *command, trouble],
        cwd=folder,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=200,
    )
    return done, [from_line(line) for line in (folder / EVENTS).read_bytes().splitlines()]


def ends(folder):
    """Each process's count of steps, and the digest of its weights."""
    return [(folder / f"rank {rank}.txt").read_text().split() for rank in (0, 1)]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
def test_two_processes_die_stop_resume_and_end_together(tmp_path, start_weights):
    job = quick_job(
        "mobilenet", start_weights, to_overfit(tmp_path), tmp_path, epochs=60, minutes=5
    )
    write_job(job, tmp_path / "job.json")

    done, events = torchrun(tmp_path, "SIGKILL")
    assert done.returncode != 0
    assert (tmp_path / CHECKPOINT).is_file() and not only(Finished, events)

    done, events = torchrun(tmp_path, "SIGINT")
    assert done.returncode == 0, done.stderr
    assert events[-1] == Finished(stopped=True)
    first, second = ends(tmp_path)
    assert first == second and first[0] == "4"

    done, events = torchrun(tmp_path, "memory")
    assert done.returncode == 0, done.stderr
    assert only(Finished, events) == [Finished(stopped=True), Finished(stopped=False)]
    first, second = ends(tmp_path)
    assert first == second and first[0] == "55"
    assert only(WeightsSaved, events)[-1].map50 >= 0.9
    assert not (tmp_path / CHECKPOINT).exists()

"""`python -m workbench.worker JOB_FILE` does one job, and reports on it in lines of JSON."""

import ctypes
import faulthandler
import gc
import logging
import os
import platform
import sys
import threading
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.domain.clock import staying_awake, working_seconds
from workbench.domain.errors import Cancelled, UserError, error_message, out_of_memory
from workbench.domain.i18n import tr
from workbench.jobs.events import EVENTS, Failed, Finished, Started, from_line
from workbench.worker.channel import Channel

if TYPE_CHECKING:
    from workbench.jobs.job import TrainJob
    from workbench.worker.distributed import Processes

_TRIM_SECONDS = 30
_log = logging.getLogger(__name__)


def main(arguments: list[str]) -> int:
    alone = "--alone" in arguments
    if len(arguments) != 1 + alone:
        print(tr("Usage: python -m workbench.worker JOB_FILE [--alone]"), file=sys.stderr)
        return 2
    faulthandler.enable()
    gc.set_threshold(30_000)  # At the usual 700, a sixth of the start goes on collecting nothing.
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    job_file = Path(next(each for each in arguments if each != "--alone"))
    under_torchrun = alone and "TORCHELASTIC_RUN_ID" in os.environ
    follows = under_torchrun and os.environ["RANK"] != "0"
    channel = Channel(job_file.with_name(EVENTS) if alone else None, silent=follows)
    try:
        if not alone:
            _run(job_file, channel)
        elif not _run_alone(job_file, channel, under_torchrun=under_torchrun):
            print(tr("This run has finished; bring the folder back to its project."))
            return 0
    except Cancelled:
        channel.emit(Finished(stopped=True))
    except Exception as error:  # The user gets a sentence, and the log the rest.
        _log.exception("The job in %s failed", job_file)
        channel.emit(Failed(_failure_message(error, job_file.parent)))
        return 1
    else:
        channel.emit(Finished(stopped=False))
    return 0


def _has_finished(events_file: Path) -> bool:
    """Training it again would replace its weights with those of a first epoch."""
    lines = events_file.read_bytes().splitlines() if events_file.exists() else []
    return Finished(stopped=False) in map(from_line, lines)


def _run_alone(job_file: Path, channel: Channel, *, under_torchrun: bool) -> bool:
    """False if there was nothing left to do."""
    from workbench.jobs.job import TrainJob
    from workbench.jobs.wire import read_job
    from workbench.worker.distributed import Processes, Torchrun

    processes = Torchrun() if under_torchrun else Processes()
    if processes.from_first(_has_finished(job_file.with_name(EVENTS))):
        return False
    job = read_job(job_file)
    if isinstance(job, TrainJob):
        _train(replace(job, gpu=processes.gpu), channel, processes)
    else:
        _run(job_file, channel)
    return True


def _train(job: "TrainJob", channel: Channel, processes: "Processes") -> None:
    from workbench.worker.train.loop import train

    _keep_freed_memory()
    with staying_awake():
        # The clock began with this process, so loading torch counts too.
        job = replace(job, spent=job.spent + working_seconds())
        train(job, channel.emit, channel.stop, processes)


def _run(job_file: Path, channel: Channel) -> None:
    """Imports come late: after the channel has the pipes, and only those that the job needs."""
    from workbench.jobs import job as jobs
    from workbench.jobs.wire import decode_message, read_job

    def requests(wait: bool) -> list[jobs.Message]:
        lines = [channel.lines.get()] if wait else []
        lines += [channel.lines.get() for _ in range(channel.lines.qsize())]
        if channel.stop.is_set():
            raise Cancelled
        return [decode_message(line, job_file.parent) for line in lines]

    match job := read_job(job_file):
        case jobs.TrainJob():
            from workbench.worker.distributed import Processes

            _train(job, channel, Processes())
        case jobs.ProbeJob():
            from workbench.worker.hardware import choose_hardware

            hardware = choose_hardware()
            channel.emit(
                Started(
                    hardware.name,
                    hardware.precision,
                    0,
                    hardware.cores,
                    hardware.note,
                    hardware.gpus,
                )
            )
        case jobs.PredictJob():
            from workbench.worker.predict import predict

            predict(job, channel.emit, channel.stop)
        case jobs.ExportJob():
            from workbench.worker.export import export

            export(job, channel.emit, channel.stop)
        case jobs.MeasureJob():
            from workbench.worker.measure import measure

            measure(job, channel.emit, channel.stop)
        case jobs.CrossValidationJob():
            from workbench.worker.assist.cross_validation import cross_validate

            _keep_freed_memory()
            with staying_awake():
                cross_validate(job, channel.emit, channel.stop)
        case jobs.SuggestJob():
            _lower_priority()
            from workbench.worker.assist.background import serve

            _keep_freed_memory()
            serve(requests, channel.emit)
        case jobs.ClickJob():
            from workbench.worker.assist.clicks import ClickServer

            _keep_freed_memory()
            ClickServer(job.weights, requests, channel.emit).serve()
        case jobs.OutlineJob():
            if job.background:
                _lower_priority()
            from workbench.worker.assist import box_outlines

            _keep_freed_memory()
            box_outlines.serve(job.weights, requests, channel.emit)


def _lower_priority() -> None:
    """Take only the time that nothing else wants. Threads that start later inherit this."""
    if sys.platform == "win32":
        own_process, idle = ctypes.c_void_p(-1), 0x40
        ctypes.windll.kernel32.SetPriorityClass(own_process, idle)
    else:
        os.nice(19)


def _keep_freed_memory() -> None:
    """glibc would give large tensors back to the system, and each step faults them in anew."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # The option numbers of malloc.h.
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**30)
        libc.mallopt(mmap_max, 0)

        def trim() -> None:
            """Gaps in the heap would otherwise add up for as long as a run lasts."""
            while True:
                time.sleep(_TRIM_SECONDS)
                libc.malloc_trim(0)

        threading.Thread(target=trim, daemon=True).start()


def _failure_message(error: Exception, folder: Path) -> str:
    if out_of_memory(error):
        return tr("The memory ran out; close other programs, or choose a smaller size or batch.")
    if isinstance(error, UserError | OSError):
        return error_message(error)
    summary = traceback.format_exception_only(error)[0].splitlines()[0]
    return tr(
        "The worker met a fault ({fault}); please report it with the log in {folder}.",
        fault=summary,
        folder=folder,
    )


if __name__ == "__main__":
    status = main(sys.argv[1:])
    sys.stderr.flush()
    # Tearing torch down takes a second or more, and every file is already closed.
    os._exit(status)

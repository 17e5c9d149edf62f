"""The background model's files. The latest is copied to the cache, for the next start."""

import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from zipfile import ZipFile

from workbench.domain.checksums import check_weights
from workbench.domain.files import replacing
from workbench.jobs.job import WEIGHTS, TrainJob
from workbench.jobs.wire import read_job, write_job
from workbench.project.store.folder import Project

_JOB = "job.json"


class ModelCache:
    """The worker uses only `scratch`, as the cache may be deleted or shared with another window."""

    def __init__(self, project: Project, scratch: Path) -> None:
        """A cached model that is damaged, or of another version, is learned again."""
        self._project, self._scratch, self._numbers = project, scratch, count()
        self._archive = project.cache / "background model.zip"
        self.job: TrainJob | None = None
        """The one that made the latest weights."""
        with suppress(Exception):  # Each damaged field of a zip has an error of its own.
            folder = self.new_folder()
            with ZipFile(self._archive) as archive:
                archive.extractall(folder)
            check_weights(folder / WEIGHTS)
            if isinstance(job := read_job(folder / _JOB), TrainJob):
                self.job = replace(job, folder=folder, earlier=None)

    def new_folder(self) -> Path:
        return self._scratch / f"model {next(self._numbers)}"

    def save(self, job: TrainJob) -> None:
        if self.job is not None and self.job.earlier is not None:
            shutil.rmtree(self.job.earlier.parent, ignore_errors=True)
        self.job = job
        with suppress(OSError):
            write_job(job, job.folder / _JOB)
            self._project.cache.mkdir(exist_ok=True)
            with replacing(self._archive) as scratch, ZipFile(scratch, "w") as archive:
                for name in (_JOB, WEIGHTS):
                    archive.write(job.folder / name, name)

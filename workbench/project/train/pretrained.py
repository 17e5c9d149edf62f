"""Pretrained weights on this computer: downloaded once or taken from a folder, and checked."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from workbench.api import discovery
from workbench.api.detector import Weights
from workbench.api.pretrained import PHOTO_EMBEDDER, SAM
from workbench.domain.errors import UserError
from workbench.domain.files import remove, rename, replacing
from workbench.domain.i18n import tr
from workbench.domain.progress import Progress, no_progress
from workbench.imaging.files import walk
from workbench.jobs.notes import Note, NoteId
from workbench.project.train.download import DownloadFailed, download

_HUB_FILE = "model.safetensors"


class Unavailable(UserError):
    def __init__(self, weights: Weights, cause: NoteId) -> None:
        self.note = Note(cause, {"weights": weights.title, "address": address(weights)})
        super().__init__(self.note.text)


def address(weights: Weights) -> str:
    from huggingface_hub import hf_hub_url

    if "://" in weights.source:
        return weights.source
    return hf_hub_url(weights.source, _HUB_FILE, revision=weights.revision)


def cache_folder() -> Path:
    """The user's own, for all projects."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "orchard-workbench")


def _cache_file(weights: Weights) -> Path:
    return cache_folder() / (weights.sha256[:32] + Path(address(weights)).suffix)


def _matches_checksum(file: Path, weights: Weights) -> bool:
    if not file.is_file() or file.stat().st_size != weights.size:
        return False
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == weights.sha256


def _candidates(weights: Weights) -> list[Path]:
    from huggingface_hub import try_to_load_from_cache

    if "://" in weights.source:
        return [_cache_file(weights)]
    shared = try_to_load_from_cache(weights.source, _HUB_FILE, revision=weights.revision)
    return [_cache_file(weights), *([Path(shared)] if isinstance(shared, str) else [])]


def is_cached(weights: Weights) -> bool:
    """A quick look, without the hash."""
    return any(file.is_file() for file in _candidates(weights))


def megabytes_missing(wanted: Iterable[Weights]) -> int:
    return round(sum(each.size for each in wanted if not is_cached(each)) / 1e6)


def fetch(weights: Weights, progress: Progress = no_progress) -> Path:
    here = next((file for file in _candidates(weights) if _matches_checksum(file, weights)), None)
    return here or _download(weights, progress)


def import_folder(folder: Path) -> list[Weights]:
    """Copy in those that lie anywhere in `folder`, under any name."""
    if not folder.is_dir():
        raise UserError(
            tr("{folder} is not a folder; choose the one that holds the weights.", folder=folder)
        )
    detectors = discovery.detectors().loaded.values()
    wanted = {each for d in detectors for start in d.starts for each in start.weights}
    wanted |= {SAM, PHOTO_EMBEDDER}
    copied = []
    for file in walk(folder):
        for weights in wanted:
            if weights not in copied and _matches_checksum(file, weights):
                _cache_file(weights).parent.mkdir(parents=True, exist_ok=True)
                with replacing(_cache_file(weights)) as scratch:
                    shutil.copyfile(file, scratch)
                copied.append(weights)
    if not copied:
        raise UserError(
            tr("No known weights lie whole in {folder}; download them again.", folder=folder)
        )
    return copied


def _download(weights: Weights, progress: Progress) -> Path:
    """What has arrived stays in a file of its own, so a later try goes on from there."""
    text = tr(
        "Downloading {weights} ({size:.0f} MB)", weights=weights.title, size=weights.size / 1e6
    )
    target = _cache_file(weights)
    target.parent.mkdir(parents=True, exist_ok=True)
    incomplete, lock = target.with_suffix(".incomplete"), FileLock(target.with_suffix(".lock"))

    def report(arrived: int) -> None:
        progress(min(arrived / weights.size, 1), text)

    while not lock.is_locked:  # Another job may be downloading the same file.
        report(0)
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
    try:
        if not _matches_checksum(target, weights):
            _download_rest(incomplete, weights, report)
            rename(incomplete, target)
    finally:
        lock.release()
    return target


def _download_rest(file: Path, weights: Weights, report: Callable[[int], None]) -> None:
    try:
        download(address(weights), file, size=weights.size, report=report)
    except DownloadFailed as error:
        raise Unavailable(weights, NoteId.WEIGHTS_NOT_DOWNLOADED) from error
    if not _matches_checksum(file, weights):
        remove(file)
        raise Unavailable(weights, NoteId.WEIGHTS_DAMAGED)

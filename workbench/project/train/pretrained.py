"""Pretrained weights on this computer: downloaded once or taken from a folder, and checked."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from workbench.api import discovery
from workbench.api.detector import Weights
from workbench.api.pretrained import SAM
from workbench.domain.errors import UserError
from workbench.domain.files import remove, rename, replacing
from workbench.domain.progress import Progress, no_progress
from workbench.imaging.files import walk
from workbench.project.train.download import DownloadFailed, download

_HUB_FILE = "model.safetensors"


class Unavailable(UserError):
    def __init__(self, weights: Weights, why: str) -> None:
        super().__init__(
            f"The {weights.title} weights {why}. To supply them, save {address(weights)} on any "
            "computer, and choose its folder under Train, More, or with --weights."
        )


def address(weights: Weights) -> str:
    from huggingface_hub import hf_hub_url

    if "://" in weights.source:
        return weights.source
    return hf_hub_url(weights.source, _HUB_FILE, revision=weights.revision)


def _place(weights: Weights) -> Path:
    from huggingface_hub import constants

    suffix = Path(address(weights)).suffix
    return Path(constants.HF_ASSETS_CACHE, "orchard-workbench", weights.sha256[:32] + suffix)


def _is_whole(file: Path, weights: Weights) -> bool:
    if not file.is_file() or file.stat().st_size != weights.size:
        return False
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == weights.sha256


def _candidates(weights: Weights) -> list[Path]:
    from huggingface_hub import try_to_load_from_cache

    if "://" in weights.source:
        return [_place(weights)]
    shared = try_to_load_from_cache(weights.source, _HUB_FILE, revision=weights.revision)
    return [_place(weights), *([Path(shared)] if isinstance(shared, str) else [])]


def is_here(weights: Weights) -> bool:
    """A quick look, without the hash."""
    return any(file.is_file() for file in _candidates(weights))


def megabytes_missing(wanted: Iterable[Weights]) -> int:
    return round(sum(each.size for each in wanted if not is_here(each)) / 1e6)


def fetch(weights: Weights, progress: Progress = no_progress) -> Path:
    here = next((file for file in _candidates(weights) if _is_whole(file, weights)), None)
    return here or _download(weights, progress)


def adopt(folder: Path) -> list[Weights]:
    """Copy in those that lie anywhere in `folder`, under any name."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder; choose the one that holds the weights.")
    detectors = discovery.detectors().loaded.values()
    wanted = {each for d in detectors for start in d.starts for each in start.weights} | {SAM}
    taken = []
    for file in walk(folder):
        for weights in wanted:
            if weights not in taken and _is_whole(file, weights):
                _place(weights).parent.mkdir(parents=True, exist_ok=True)
                with replacing(_place(weights)) as scratch:
                    shutil.copyfile(file, scratch)
                taken.append(weights)
    if not taken:
        raise UserError(f"No known weights lie whole in {folder}; download them again.")
    return taken


def _download(weights: Weights, progress: Progress) -> Path:
    """What has arrived stays in a file of its own, so a later try goes on from there."""
    text = f"Downloading {weights.title} ({weights.size / 1e6:.0f} MB)"
    target = _place(weights)
    target.parent.mkdir(parents=True, exist_ok=True)
    incomplete, lock = target.with_suffix(".incomplete"), FileLock(target.with_suffix(".lock"))

    def report(arrived: int) -> None:
        progress(min(arrived / weights.size, 1), text)

    while not lock.is_locked:  # Another job may be downloading the same file.
        report(0)
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
    try:
        if not _is_whole(target, weights):
            _complete(incomplete, weights, report)
            rename(incomplete, target)
    finally:
        lock.release()
    return target


def _complete(file: Path, weights: Weights, report: Callable[[int], None]) -> None:
    try:
        download(address(weights), file, size=weights.size, report=report)
    except DownloadFailed as error:
        raise Unavailable(weights, "could not be downloaded") from error
    if not _is_whole(file, weights):
        remove(file)
        raise Unavailable(weights, "arrived damaged, or are not the expected file")

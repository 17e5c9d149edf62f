"""Pretrained weights on this computer: downloaded once or taken from a folder, and checked."""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from workbench.api import discovery
from workbench.api.detector import Weights
from workbench.api.pretrained import SAM
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.files import replacing
from workbench.domain.progress import Progress, unwatched
from workbench.imaging.files import walk

_HUB_FILE = "model.safetensors"
_CONNECT_SECONDS = 4


class Unavailable(UserError):
    def __init__(self, weights: Weights, why: str) -> None:
        super().__init__(
            f"The {weights.title} weights {why}. To supply them, save {address(weights)} on any "
            "computer, and choose its folder under Train, More, or with --weights."
        )


def address(weights: Weights) -> str:
    from huggingface_hub import hf_hub_url

    return weights.source if "://" in weights.source else hf_hub_url(weights.source, _HUB_FILE)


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

    shared = None if "://" in weights.source else try_to_load_from_cache(weights.source, _HUB_FILE)
    return [_place(weights), *([Path(shared)] if isinstance(shared, str) else [])]


def is_here(weights: Weights) -> bool:
    """A quick look, without the hash."""
    return any(file.is_file() for file in _candidates(weights))


def megabytes_missing(wanted: Iterable[Weights]) -> int:
    return round(sum(each.size for each in wanted if not is_here(each)) / 1e6)


def fetch(weights: Weights, progress: Progress = unwatched) -> Path:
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
    from huggingface_hub import constants, get_session

    text = f"Downloading {weights.title} ({weights.size / 1e6:.0f} MB)"
    progress(0, text)
    target, waits = _place(weights), (_CONNECT_SECONDS, constants.HF_HUB_DOWNLOAD_TIMEOUT, 10, 10)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch:
            with (
                get_session().stream(
                    "GET", address(weights), timeout=waits, follow_redirects=True
                ) as reply,
                scratch.open("wb") as file,
            ):
                reply.raise_for_status()
                for chunk in reply.iter_bytes(2**18):
                    file.write(chunk)
                    progress(min(file.tell() / weights.size, 1), text)
                    if file.tell() > weights.size:
                        break
            if not _is_whole(scratch, weights):
                raise Unavailable(weights, "arrived damaged, or are not the expected file")
    except (UserError, Cancelled):
        raise
    except Exception as error:  # The hub's HTTP library changes between versions.
        raise Unavailable(weights, "could not be downloaded") from error
    return target

"""Downloads one file over a connection that may drop."""

import io
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.domain.errors import Cancelled

_TIMEOUT_SECONDS = 4
"""For the server's first answer. After that long without one, there is taken to be no network."""
_PAUSE_SECONDS = 1


class DownloadFailed(Exception):
    """The server is out of reach, or does not give the file."""


class _ReportingFile(io.FileIO):
    def __init__(self, path: Path, report: Callable[[int], None]) -> None:
        super().__init__(path, "ab")
        self._report = report

    def write(self, chunk: Any, /) -> int:
        written = super().write(chunk)
        self._report(self.tell())
        return written


def download(url: str, target: Path, *, size: int, report: Callable[[int], None]) -> None:
    """Add to `target` what it lacks of the file. `report` gets its length, and may cancel."""
    from huggingface_hub import constants, get_session
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    if constants.HF_HUB_OFFLINE:
        raise DownloadFailed
    # A dropped connection loses the chunk in hand, and the hub's own are of 10 MB.
    constants.DOWNLOAD_CHUNK_SIZE = 2**16
    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    with _ReportingFile(target, report) as file:
        longest, deadline = file.tell(), time.monotonic() + _TIMEOUT_SECONDS
        while file.tell() < size:
            try:
                # `http_get` resumes a broken stream, but would wait a minute for a dead network.
                get_session().head(url, timeout=_TIMEOUT_SECONDS, follow_redirects=False)
                http_get(url, file, resume_size=file.tell(), expected_size=size)
            except Cancelled:
                raise
            except Exception as error:  # The hub's HTTP library changes between versions.
                if isinstance(error, OSError) and error.errno is not None:
                    raise  # The disk's, which no retry would fix.
                if file.tell() > longest:
                    longest, deadline = file.tell(), time.monotonic() + _TIMEOUT_SECONDS
                if time.monotonic() > deadline:
                    raise DownloadFailed from error
                report(file.tell())
                time.sleep(_PAUSE_SECONDS)

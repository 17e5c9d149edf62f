"""Jobs and requests as JSON. Paths are relative to the job file, so that a project can move."""

from pathlib import Path

from workbench.domain import codec
from workbench.domain.files import replacing
from workbench.jobs.job import Job, Message


def encode_message(message: Message, folder: Path) -> str:
    return codec.to_line(message, folder=folder)


def decode_message(line: str | bytes, folder: Path) -> Message:
    message: Message = codec.from_line(line, Message, folder=folder)
    return message


def write_job(job: Job, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file, durable=False) as scratch:
        scratch.write_text(encode_message(job, file.parent), encoding="utf-8")


def read_job(file: Path) -> Message:
    return decode_message(file.read_bytes(), file.parent)

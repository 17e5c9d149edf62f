"""Jobs and requests as JSON. Paths are relative to the job file, so that a project can move."""

import json
import os
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args

from workbench.domain.boxes import Boxes
from workbench.domain.files import replacing
from workbench.domain.photo import Photo, Split
from workbench.domain.recipe import Recipe
from workbench.domain.snapshot import Snapshot
from workbench.jobs.job import Job, Message, Region

_KINDS: dict[str, Any] = {
    kind.__name__: kind for kind in (*get_args(Message), Photo, Snapshot, Region)
}


def encoded(message: Message, folder: Path) -> str:
    def plain(value: object) -> object:
        match value:
            case Path():
                content: object = _relative(value.resolve(), folder).as_posix()
                return {"kind": "Path", "is": content}
            case Boxes():
                content = value.rows().tolist()
            case Recipe():
                content = asdict(value)
            case _ if is_dataclass(value):
                content = {each.name: getattr(value, each.name) for each in fields(value)}
            case _:
                raise TypeError(f"A job cannot hold a {type(value).__name__}.")
        return {"kind": type(value).__name__, "is": content}

    folder = folder.resolve()
    return json.dumps(message, default=plain)


def decoded(text: str | bytes, folder: Path) -> Message:
    def revived(stored: dict[str, Any]) -> Any:
        match stored:
            case {"kind": "Path", "is": content}:
                return Path(os.path.normpath(folder / content))
            case {"kind": "Boxes", "is": content}:
                return Boxes.from_rows(content)
            case {"kind": "Recipe", "is": content}:
                return Recipe.from_dict(content)
            case {"kind": "Photo", "is": content}:
                return Photo(**content | {"split": content["split"] and Split(content["split"])})
            case {"kind": kind, "is": content}:
                # A job that another version wrote may have fields that this one has not.
                known = {each.name for each in fields(_KINDS[kind])} & content.keys()
                values = {k: tuple(v) if isinstance(v, list) else v for k, v in content.items()}
                return _KINDS[kind](**{name: values[name] for name in known})
        return stored

    folder = folder.resolve()
    message: Message = json.loads(text, object_hook=revived)
    return message


def write_job(job: Job, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file, durable=False) as scratch:
        scratch.write_text(encoded(job, file.parent), encoding="utf-8")


def read_job(file: Path) -> Message:
    return decoded(file.read_bytes(), file.parent)


def _relative(path: Path, folder: Path) -> Path:
    try:
        return Path(os.path.relpath(path, folder))
    except ValueError:  # On Windows, no relative path leads to another drive.
        return path

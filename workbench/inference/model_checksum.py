"""A model file's checksum: the last entry of its metadata, which covers every other byte.

The file's first bytes name its producer, and ours promises a checksum. So damage to the entry
does not make it look like a file from before checksums, whose producer is torch or the quantiser.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.domain.checksums import BLANK, matches, with_checksum
from workbench.domain.files import replacing

if TYPE_CHECKING:
    import onnx

_PRODUCER = "Orchard Workbench"
_KEY = "orchard_sha256"
_ENTRY = _KEY.encode() + b"\x12\x40"
"""In protobuf, the key is followed by the value's field tag and its length, 64."""
_HEAD = 64


def serialise_model(model: "onnx.ModelProto", metadata: Mapping[str, str]) -> bytes:
    """The content of a model file. `model` takes on the metadata."""
    model.producer_name, model.producer_version = _PRODUCER, ""
    del model.metadata_props[:]
    for key, value in {**metadata, _KEY: BLANK}.items():
        model.metadata_props.add(key=key, value=value)
    content = model.SerializeToString()
    return with_checksum(content, stored_at=content.rindex(_ENTRY) + len(_ENTRY))


def write_with_card(source: Path, target: Path, metadata: Mapping[str, str]) -> None:
    """Write the network of `source` with this metadata."""
    import onnx

    content = serialise_model(onnx.load(source), metadata)
    with replacing(target) as scratch:
        scratch.write_bytes(content)


def is_damaged(content: bytes) -> bool:
    entry = content.rfind(_ENTRY)
    if entry < 0:
        return _PRODUCER.encode() in content[:_HEAD]
    return not matches(content, stored_at=entry + len(_ENTRY))

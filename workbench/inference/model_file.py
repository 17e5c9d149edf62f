"""One `.onnx` that carries all that is needed to use it, run without torch."""

import os
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.severity import FAINTEST_ORGAN, PhotoSeverity, measure_severity
from workbench.domain.boxes import Boxes
from workbench.domain.detections import reaches
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.parallel import THREADS
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import Resized, letterbox, load
from workbench.inference import tiling
from workbench.inference.card import EMBEDDING, INPUT, MASKS, OUTPUTS, DamagedModelFile, ModelCard
from workbench.inference.model_checksum import is_damaged

_PROVIDERS = ("CUDA", "MIGraphX", "Dml", "OpenVINO", "CPU")  # not translated
"""The best first. They are listed because onnxruntime also offers Azure's, which is remote."""


@dataclass(frozen=True, eq=False)
class Examination:
    boxes: Boxes
    severity: PhotoSeverity | None
    top_scores: NDArray[np.float32]
    """Each class's best, however low."""
    embedding: NDArray[np.float32] | None


class ModelFile:
    """An opened model file. It may be used from several threads at once."""

    def __init__(self, path: Path, *, one_core_per_photo: bool = False) -> None:
        """`one_core_per_photo` is the quickest way through many photos, in several threads."""
        self.path = path
        self._session = _open_session(path, one_core_per_photo)
        self.provider: str = self._session.get_providers()[0].removesuffix("ExecutionProvider")
        self._session_lock: AbstractContextManager[object] = (
            nullcontext() if self.provider == "CPU" else threading.Lock()
        )
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.card = ModelCard.from_metadata(metadata, path.name)
        others = [each.name for each in self._session.get_outputs() if each.name not in OUTPUTS]
        self._outputs = (*OUTPUTS, *others)

    def raw_outputs(self, pixels: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The network's boxes (anchors × 4) and scores (anchors × classes) for one image.

        The image is letterboxed here, which changes nothing in one that already is.
        """
        boxes, scores = self._run(pixels, OUTPUTS)
        return boxes, scores

    def raw_masks(self, pixels: Pixels) -> NDArray[np.float32]:
        return self._run(pixels, (*OUTPUTS, MASKS))[2]

    def _run(self, pixels: Pixels, names: Sequence[str]) -> list[NDArray[np.float32]]:
        image = letterbox(pixels)[None]
        try:
            with self._session_lock:
                outputs = self._session.run(names, {INPUT: image})
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            raise UserError(
                tr(
                    "{name} could not be run; free some memory, or export it again.",
                    name=self.path.name,
                )
            ) from error
        if outputs[1].shape[-1] != len(self.card.classes):
            raise DamagedModelFile(self.path.name)
        return [each[0] for each in outputs]

    def detect(self, photo_path: Path, confidence: float | None = None) -> Boxes:
        """The detections in pixels of the upright photo, by default at the card's thresholds."""
        return self.detect_loaded(load(photo_path, self.card.size), confidence)

    def detect_loaded(self, photo: Resized, confidence: float | None = None) -> Boxes:
        """Like `detect`, for a photo that was loaded at the card's size."""
        thresholds = self._thresholds(confidence)
        tiles = tiling.cut_tiles(photo.pixels, self.card.tile)
        outputs = [self.raw_outputs(tile.pixels) for tile in tiles]
        return self._merged(photo, tiles, outputs, thresholds)

    def examine(self, photo: Resized, confidence: float | None = None) -> Examination:
        """`detect_loaded`, and all else that the model tells.

        Severity keeps to the card's thresholds: at a lower one, each faint box would be an organ.
        """
        card, thresholds = self.card, self._thresholds(confidence)
        tiles = tiling.cut_tiles(photo.pixels, card.tile)
        names = self._outputs
        runs = [dict(zip(names, self._run(tile.pixels, names), strict=True)) for tile in tiles]
        outputs = [(each[OUTPUTS[0]], each[OUTPUTS[1]]) for each in runs]
        severity = None
        if card.segmented:
            lowest = [min(each, FAINTEST_ORGAN) for each in card.class_thresholds]
            faint, roles = self._merged(photo, tiles, outputs, lowest), card.severity_roles
            severity = measure_severity(runs[0][MASKS], faint, roles, photo, card.class_thresholds)
        return Examination(
            boxes=self._merged(photo, tiles, outputs, thresholds),
            severity=severity,
            top_scores=np.max([scores.max(axis=0, initial=0) for _, scores in outputs], axis=0),
            embedding=np.mean([e[EMBEDDING] for e in runs], axis=0) if EMBEDDING in names else None,
        )

    def _thresholds(self, confidence: float | None) -> Sequence[float]:
        if confidence is None:
            return self.card.class_thresholds
        if not 0 <= confidence <= 1:
            raise UserError(
                tr(
                    "A confidence of {confidence} is impossible; give one from 0 to 1.",
                    confidence=f"{confidence:g}",
                )
            )
        return [confidence] * len(self.card.classes)

    def _merged(
        self,
        photo: Resized,
        tiles: Sequence[tiling.Tile],
        outputs: Sequence[tuple[NDArray[np.float32], NDArray[np.float32]]],
        thresholds: Sequence[float],
    ) -> Boxes:
        card = self.card
        merged = tiling.merge_tiles(tiles, outputs, min(thresholds), card.nms_iou, card.competing)
        return photo.to_photo(merged[reaches(merged.scores, merged.classes, thresholds)])


def import_onnxruntime() -> ModuleType:
    """onnxruntime, without its telemetry."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on loading, before the call below.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module


def _open_session(path: Path, one_core_per_photo: bool) -> Any:
    try:
        # Given bytes, onnxruntime has no trouble with a path's characters and locks no file.
        content = path.read_bytes()
    except OSError as error:
        raise UserError(
            tr(
                "{path} cannot be opened ({detail}); choose an exported .onnx file.",
                path=path,
                detail=error.strerror,
            )
        ) from error
    if is_damaged(content):
        raise UserError(
            tr(
                "{name} is damaged, or was changed after it was written; "
                "copy it again, or export it again.",
                name=path.name,
            )
        )
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Errors arrive as exceptions, and need not be printed too.
    options.intra_op_num_threads = (
        max((os.cpu_count() or 1) // THREADS, 1) if one_core_per_photo else 0
    )
    # Idle threads that spin would take the cores from the decoding of the next photos.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    wanted = (f"{name}ExecutionProvider" for name in _PROVIDERS)
    providers = [
        (name, {"use_tf32": 0} if name.startswith("CUDA") else {})
        for name in wanted
        if name in onnxruntime.get_available_providers()
    ]
    try:
        return onnxruntime.InferenceSession(content, options, providers=providers)
    except Exception as error:
        raise DamagedModelFile(path.name) from error

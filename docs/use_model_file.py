"""python use_model_file.py FILE.onnx PHOTO: prints class, confidence, x1, y1, x2 and y2."""

import json
import sys

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
card = session.get_modelmeta().custom_metadata_map
photo = ImageOps.exif_transpose(Image.open(sys.argv[2])).convert("RGB")
scale = int(card["size"]) / max(photo.size)
size = [round(side * scale) for side in photo.size]
image = np.full((1, -(-size[1] // 32) * 32, -(-size[0] // 32) * 32, 3), 114, np.uint8)
image[0, : size[1], : size[0]] = photo.resize(size, Image.Resampling.BILINEAR)
(boxes,), (scores,) = session.run(["boxes", "scores"], {"image": image})
areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
has_area = (boxes[:, 2:] - boxes[:, :2] > 0.1).all(axis=1)

for name, own in zip(json.loads(card["classes"]), scores.T, strict=True):
    order = np.argsort(-own, kind="stable")
    left = order[(own[order] >= float(card["threshold"])) & has_area[order]]
    while len(left):  # Keep the best, and drop those that overlap it too much.
        best, left = left[0], left[1:]
        low = np.maximum(boxes[best, :2], boxes[left, :2])
        shared = (np.minimum(boxes[best, 2:], boxes[left, 2:]) - low).clip(0).prod(axis=1)
        left = left[shared <= float(card["nms_iou"]) * (areas[best] + areas[left] - shared)]
        corners = (boxes[best] * np.tile(np.divide(photo.size, size), 2)).clip(0, photo.size * 2)
        if (corners[2:] - corners[:2] > 0.1).all():  # Else it lay in the padding.
            print(name, f"{own[best]:.4f}", *corners.round(2), sep="\t")

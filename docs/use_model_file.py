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

classes, limit = json.loads(card["classes"]), float(card["nms_iou"])
thresholds = json.loads(card.get("thresholds", "[]")) or [float(card["threshold"])] * len(classes)
competing = [set(pair) for pair in json.loads(card.get("competing", "[]"))]


def overlap(a, b):  # Whether two cells' boxes are of one object.
    sides = np.minimum(boxes[a, 2:], boxes[b, 2:]) - np.maximum(boxes[a, :2], boxes[b, :2])
    shared = sides.clip(0).prod()
    return shared > limit * (areas[a] + areas[b] - shared)


candidates = np.argwhere((scores >= min(thresholds)) & has_area[:, None]).tolist()
kept, winners = [], []
for cell, index in sorted(candidates, key=lambda pair: -scores[pair[0], pair[1]]):
    if any(index == other and overlap(cell, better) for better, other in kept):
        continue
    kept.append((cell, index))
    if not any({index, other} in competing and overlap(cell, better) for better, other in winners):
        winners.append((cell, index))

for cell, index in winners:
    corners = (boxes[cell] * np.tile(np.divide(photo.size, size), 2)).clip(0, photo.size * 2)
    in_photo = (corners[2:] - corners[:2] > 0.1).all()  # Else it lay in the padding.
    if in_photo and scores[cell, index] >= thresholds[index]:
        print(classes[index], f"{scores[cell, index]:.4f}", *corners.round(2), sep="\t")

"""Boxes as pycocotools takes them."""

from pycocotools.coco import COCO

CLASSES = 3


def as_coco(photos, boxes_of_photos):
    annotations = []
    for photo, boxes in zip(photos, boxes_of_photos, strict=True):
        arrays = boxes.xyxy, boxes.classes, boxes.scores, boxes.ignore
        for (x1, y1, x2, y2), index, confidence, ignore in zip(
            *(each.tolist() for each in arrays), strict=True
        ):
            for category in range(CLASSES) if ignore else [int(index)]:
                annotations.append(
                    {
                        "id": len(annotations) + 1,  # pycocotools reads 0 as "no match".
                        "image_id": photo.id,
                        "category_id": category,
                        "bbox": [x1, y1, x2 - x1, y2 - y1],
                        "area": (x2 - x1) * (y2 - y1) / (photo.width * photo.height),
                        "iscrowd": int(ignore),
                        "score": confidence,
                    }
                )
    coco = COCO()
    coco.dataset = {
        "images": [{"id": photo.id} for photo in photos],
        "categories": [{"id": index} for index in range(CLASSES)],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco

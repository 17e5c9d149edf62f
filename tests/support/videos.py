"""Small videos for the tests."""

import cv2
import numpy as np


def write_video(path, colours, rate=10, size=(128, 64)):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), rate, size)
    for colour in colours:
        writer.write(np.full((*size[::-1], 3), colour[::-1], np.uint8))
    writer.release()
    return path

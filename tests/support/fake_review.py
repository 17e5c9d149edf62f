"""A search for label mistakes, without training."""

from workbench.domain.boxes import Boxes
from workbench.jobs.events import Detected, Progressed


class Contrary:
    """A supervisor whose models find each photo's box, and one more in every third photo.

    The later the photo, the surer they are of that one.
    """

    def __init__(self, folds=3, while_training=lambda fold: None):
        self._folds, self._while_training = folds, while_training

    def run_job(self, job):
        self.photos = job.training.snapshot.photos
        for fold in range(self._folds):
            yield from [Progressed(fold / 3, "Training")] * 2
            self._while_training(fold)
            for photo in self.photos[6 * fold : 6 * fold + 6]:
                more = Boxes.of([[0, 0, 30, 20]], [0], scores=[0.9 + photo.id / 1000])
                own = Boxes.of(photo.boxes.xyxy, photo.boxes.classes, scores=[0.8])
                yield Progressed(fold / 3, "Looking")
                yield Detected(photo.id, Boxes.joined([own, more]) if photo.id % 3 == 0 else own)

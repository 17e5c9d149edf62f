"""Click to box, on the project's side: the worker, and the sizes of the project's boxes."""

from collections.abc import Callable
from contextlib import closing

import numpy as np
from sqlalchemy import func, select

from workbench.api.pretrained import SAM
from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr
from workbench.domain.progress import Progress
from workbench.jobs import events
from workbench.jobs.job import ClickJob, Region
from workbench.jobs.supervisor import Supervisor
from workbench.project.labels.photos import Details
from workbench.project.store.folder import Project
from workbench.project.train import pretrained
from workbench_db.tables import boxes, photos

_RECENT_BOXES, _MIN_BOXES = 300, 5
_MIN_REGION_EDGE = 128
"""The fewest pixels of the photo along a region's edge."""


def serve(
    supervisor: Supervisor, progress: Progress, report: Callable[[events.Event], object]
) -> None:
    """Until the supervisor stops. Requests go through it, once `Started` has been reported."""
    job = ClickJob(pretrained.fetch(SAM, progress))
    progress(0, tr("Starting"))
    with closing(supervisor.run_job(job)) as stream:
        for event in stream:
            report(event)


def recent_box_sizes(project: Project, photo: Details, class_id: int | None) -> Floats:
    """The latest boxes' widths and heights, at this photo's scale; the class's, if enough."""
    longest = func.max(photos.c.width, photos.c.height)
    query = (
        select((boxes.c.x2 - boxes.c.x1) / longest, (boxes.c.y2 - boxes.c.y1) / longest)
        .join(photos)
        .where(~boxes.c.ignore)
        .order_by(boxes.c.id.desc())
        .limit(_RECENT_BOXES)
    )
    with project.reading() as db:
        rows = db.execute(query.where(boxes.c.class_id == class_id)).all()
        rows = rows if len(rows) >= _MIN_BOXES else db.execute(query).all()
    if len(rows) < _MIN_BOXES:
        return np.zeros((0, 2))
    sizes: Floats = np.array([tuple(row) for row in rows]) * float(max(photo.width, photo.height))
    return sizes


def region_for(photo: Details, visible: Floats | None = None) -> Region:
    """The whole photo, or a zoomed view with a margin. Small pans and zooms keep the same one."""
    size = np.array([photo.width, photo.height])
    if visible is None or (visible[2:] - visible[:2]).max() > size.max() / 2:
        return Region(photo.path, (0, 0, photo.width, photo.height))
    step = 2 ** np.round(np.log2(max((visible[2:] - visible[:2]).max(), _MIN_REGION_EDGE))) / 4
    low, high = np.floor(visible[:2] / step) * step, np.ceil(visible[2:] / step) * step
    corners = np.concatenate([low.clip(0), np.minimum(high, size)]).astype(int)
    return Region(photo.path, tuple(corners.tolist()))

"""What became of the classes that were merged or deleted. No box may hold such a class."""

from sqlalchemy import Connection, exists, select

from workbench_db.tables import boxes, classes


def successors(db: Connection) -> dict[int, int | None]:
    """What each class that ever was is today, through any merges. None if it was deleted."""
    living = set(db.scalars(select(classes.c.id).where(~classes.c.removed)))
    return {key: last if last in living else None for key, last in _last_merged_into(db).items()}


def stale(db: Connection) -> list[int]:
    """The merged or deleted classes that boxes hold."""
    held = exists().where(boxes.c.class_id == classes.c.id)
    return list(db.scalars(select(classes.c.id).where(classes.c.removed, held)))


def repair_boxes(db: Connection) -> None:
    """Move such boxes along the merges. Where those end in a deleted class, it comes back."""
    for class_id in stale(db):
        last = _last_merged_into(db)[class_id]
        rows = db.execute(select(classes)).all()
        living = {row.name.casefold(): row.id for row in rows if not row.removed}
        target = living.get(next(row.name.casefold() for row in rows if row.id == last), last)
        db.execute(
            classes.update().where(classes.c.id == target).values(removed=False, merged_into=None)
        )
        db.execute(boxes.update().where(boxes.c.class_id == class_id).values(class_id=target))


def _last_merged_into(db: Connection) -> dict[int, int]:
    merged_into = dict(db.execute(select(classes.c.id, classes.c.merged_into)).all())

    def last(class_id: int) -> int:
        seen = set()  # A stored project may have two classes that were merged into each other.
        while merged_into[class_id] and class_id not in seen:
            seen.add(class_id)
            class_id = merged_into[class_id]
        return class_id

    return {class_id: last(class_id) for class_id in merged_into}
